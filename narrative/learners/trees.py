"""Extremely randomised trees (Geurts and others, 2006), grown by scikit-learn, kept as arrays."""

import numpy as np

from narrative.features.inputs import Inputs
from narrative.learners.answers import answer_features
from narrative.learners.base import Classifier
from narrative.runtime.arrays import Floats, Ints, batches

TREES = 40
FEW_DEATHS = 1000  # a leaf holds at least two deaths of a smaller table, and four of a larger one
FEATURE_SHARE = 0.15  # tried at each split
UNKNOWN = 0.3  # between no and yes, so that random thresholds send an unknown item either way
SMOOTHING = 0.03  # of the probability is spread evenly, so that no cause has none
_DEATHS_AT_ONCE = 512


class Trees(Classifier):
    """The nodes of all trees are numbered in one series. A leaf's feature is negative."""

    title = "Combinations of answers (decision trees)"
    reads_answers = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        stand_ins = np.full(inputs.items.shape[1], UNKNOWN, dtype=np.float32)
        leaf = 2 if len(labels) < FEW_DEATHS else 4
        forest = ExtraTreesClassifier(
            TREES, min_samples_leaf=leaf, max_features=FEATURE_SHARE, random_state=seed
        )
        forest.fit(answer_features(inputs, stand_ins), labels, np.bincount(labels)[labels] ** -0.5)
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.hstack([(tree.children_left, tree.children_right) for tree in trees]).T
        shares = np.vstack([tree.value[:, 0] for tree in trees])
        shares[children[:, 0] >= 0] = 0  # only the leaves' shares are kept
        nodes, columns = np.nonzero(shares)
        self.state = {
            "stand_ins": stand_ins,
            "smoothing": np.array([SMOOTHING]),
            "roots": roots,
            "children": (children + np.repeat(roots, sizes)[:, None]).astype(np.int32),
            "features": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
            "thresholds": np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            "starts": np.searchsorted(nodes, np.arange(len(shares) + 1)).astype(np.int32),
            "causes": forest.classes_[columns].astype(np.int32),
            "shares": shares[nodes, columns].astype(np.float32),
        }

    def predict_proba(self, inputs: Inputs) -> Floats:
        from scipy import sparse

        state, causes = self.state, len(self.task.causes)
        nodes, trees = len(state["features"]), len(state["roots"])
        shares = sparse.csr_array(
            (state["shares"], state["causes"], state["starts"]), (nodes, causes)
        )
        features = answer_features(inputs, state["stand_ins"])
        leaves = np.concatenate(
            [self._leaves(batch) for batch in batches(features, _DEATHS_AT_ONCE)]
        )
        ends = np.arange(0, len(leaves) + 1, trees)
        reached = sparse.csr_array((np.ones(len(leaves)), leaves, ends), (len(inputs), nodes))
        mean = (reached @ shares).toarray() / trees
        return (1 - state["smoothing"]) * mean + state["smoothing"] / causes

    def _leaves(self, features: Floats) -> Ints:
        """The leaf that each death reaches in each tree. All walks take a step together."""
        state, cells = self.state, features.ravel()
        leaves = np.tile(state["roots"], len(features))
        offsets = np.repeat(np.arange(len(features)) * features.shape[1], len(state["roots"]))
        walks, nodes, children = np.arange(len(leaves)), leaves.copy(), state["children"].ravel()
        while len(nodes):
            leaves[walks] = nodes
            asked = state["features"][nodes]
            going = np.flatnonzero(asked >= 0)
            walks, nodes, offsets = walks[going], nodes[going], offsets[going]
            goes_right = cells[offsets + asked[going]] > state["thresholds"][nodes]
            nodes = children[2 * nodes + goes_right]
        return leaves
