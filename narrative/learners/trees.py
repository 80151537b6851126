"""Extremely randomised trees (Geurts and others, 2006), grown by scikit-learn, kept as arrays."""

import warnings
from functools import cached_property

import numpy as np
from scipy import sparse

from narrative.features.inputs import Inputs
from narrative.learners.answers import answer_features
from narrative.learners.base import Classifier
from narrative.runtime.arrays import Floats, Ints, batches, normalise

TREES = 40
FEW_DEATHS = 1000  # a leaf holds at least two deaths of a smaller table, and four of a larger one
FEATURE_SHARE = 0.15  # tried at each split
UNKNOWN = 0.3  # between no and yes, so that random thresholds send an unknown item either way
SMOOTHING = 0.03  # of the probability is spread evenly, so that no cause has none
_DEATHS_AT_ONCE = 512
_STEPS_AT_ONCE = 6  # before the walks that have ended are set aside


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
        weights = np.bincount(labels)[labels] ** -0.5
        with warnings.catch_warnings():  # many causes among few deaths are no regression problem
            warnings.filterwarnings("ignore", "The number of unique classes")
            forest.fit(answer_features(inputs, stand_ins), labels, weights)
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

    @cached_property
    def _shares(self) -> sparse.csr_array:
        """Nodes by causes."""
        state, shape = self.state, (len(self.state["features"]), len(self.task.causes))
        return sparse.csr_array((state["shares"], state["causes"], state["starts"]), shape)

    def predict_proba(self, inputs: Inputs) -> Floats:
        state, causes, trees = self.state, len(self.task.causes), len(self.state["roots"])
        features = answer_features(inputs, state["stand_ins"])
        leaves = np.concatenate(
            [self._leaves(batch) for batch in batches(features, _DEATHS_AT_ONCE)]
        )
        # The types are those of the shares, which would otherwise be copied on every call.
        ends = np.arange(0, len(leaves) + 1, trees, dtype=np.int32)
        reached = sparse.csr_array(
            (np.ones(len(leaves), dtype=np.float32), leaves, ends),
            (len(inputs), len(state["features"])),
        )
        mean = normalise((reached @ self._shares).toarray().astype(float))
        return (1 - state["smoothing"]) * mean + state["smoothing"] / causes

    @cached_property
    def _steps(self) -> tuple[Ints, Ints]:
        """Each node's feature and its two children. A leaf leads back to itself."""
        features, children = self.state["features"], self.state["children"].copy()
        leaves = np.flatnonzero(features < 0)
        children[leaves] = leaves[:, None]
        return np.maximum(features, 0), children.ravel()

    def _leaves(self, features: Floats) -> Ints:
        """The leaf that each death reaches in each tree. All walks take a step together."""
        roots, thresholds, cells = self.state["roots"], self.state["thresholds"], features.ravel()
        asked, children = self._steps
        # One tree's walks stand together, so that its nodes stay in the processor's cache.
        nodes = np.repeat(roots, len(features))
        offsets = np.tile(np.arange(len(features)) * features.shape[1], len(roots))
        walks, leaves = np.arange(len(nodes)), np.empty(len(nodes), dtype=np.int32)
        while len(nodes):
            for _ in range(_STEPS_AT_ONCE):
                goes_right = cells.take(offsets + asked.take(nodes)) > thresholds.take(nodes)
                nodes = children.take(2 * nodes + goes_right).astype(np.intp)
            leaves[walks] = nodes
            going = np.flatnonzero(self.state["features"].take(nodes) >= 0)
            walks, nodes, offsets = walks.take(going), nodes.take(going), offsets.take(going)
        return leaves.reshape(len(roots), -1).T.ravel()
