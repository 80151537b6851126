"""The ensemble's linear and tree learners on the answers."""

import numpy as np

from narrative.learners.base import Learner
from narrative.learners.inputs import Inputs
from narrative.runtime.arrays import Floats, Ints, batches, softmax

COVARIANCE_SHRINKAGE = 0.3
TEMPERING = 0.4  # answers are far from Gaussian, so the raw scores are too sure
TREES = 100
LEAF_DEATHS = 2
_DEATHS_AT_ONCE = 512


def answer_features(inputs: Inputs, missing: float = 0) -> Floats:
    """Which answers are missing tells more of the interviewer than of the death."""
    blocks = np.nan_to_num(inputs.items, nan=missing), np.nan_to_num(inputs.quantities)
    return np.hstack([*blocks, inputs.profile], dtype=np.float32)


def cause_means(features: Floats, labels: Ints, causes: int, pull: float | Floats) -> Floats:
    """Each cause's mean, as if it had `pull` more deaths at the overall mean."""
    members = np.eye(causes, dtype=features.dtype)[labels]
    return (members.T @ features + pull * features.mean(axis=0)) / (members.sum(0)[:, None] + pull)


def discriminant(means: Floats, covariance: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """The weights and biases of a linear discriminant, its covariance shrunk to the diagonal."""
    diagonal = np.diag(COVARIANCE_SHRINKAGE * np.diag(covariance) + 0.02)
    weights = TEMPERING * np.linalg.solve(
        (1 - COVARIANCE_SHRINKAGE) * covariance + diagonal, means.T
    )
    return weights, np.log1p(counts) - (means.T * weights).sum(axis=0) / 2


class Linear(Learner):
    """Linear discriminant analysis, which needs fewer deaths per cause than logistic regression."""

    reads_answers = True

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        features, causes = answer_features(inputs).astype(float), len(self.task.causes)
        means = cause_means(features, labels, causes, pull=1)
        residuals = features - means[labels]
        counts = np.bincount(labels, minlength=causes)
        weights, bias = discriminant(means, residuals.T @ residuals / len(labels), counts)
        self.state = {"weights": weights, "bias": bias}

    def predict_proba(self, inputs: Inputs) -> Floats:
        return softmax(answer_features(inputs) @ self.state["weights"] + self.state["bias"])


class Trees(Learner):
    """Extremely randomised trees, grown by scikit-learn and kept as arrays."""

    reads_answers = True
    _MISSING = 0.3  # between no and yes, so that random thresholds send it either way

    def fit(self, inputs: Inputs, labels: Ints, seed: int) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        forest = ExtraTreesClassifier(
            TREES, min_samples_leaf=LEAF_DEATHS, max_features=0.15, random_state=seed
        ).fit(answer_features(inputs, self._MISSING), labels, np.bincount(labels)[labels] ** -0.5)
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.hstack([(tree.children_left, tree.children_right) for tree in trees]).T
        leaves = children[:, 0] < 0
        shares = np.vstack([tree.value[:, 0] for tree in trees]) * leaves[:, None]
        nodes, columns = np.nonzero(shares)
        self.state = {
            "roots": roots,
            "children": (children + np.repeat(roots, sizes)[:, None]).astype(np.int32),
            "features": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
            "thresholds": np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            "starts": np.searchsorted(nodes, np.arange(len(leaves) + 1)).astype(np.int32),
            "causes": forest.classes_[columns].astype(np.int32),
            "shares": shares[nodes, columns].astype(np.float32),
        }

    def predict_proba(self, inputs: Inputs) -> Floats:
        from scipy import sparse

        state, causes = self.state, len(self.task.causes)
        shape, trees = (len(state["features"]), causes), len(state["roots"])
        shares = sparse.csr_array((state["shares"], state["causes"], state["starts"]), shape)
        features = answer_features(inputs, self._MISSING)
        pieces = batches(features, _DEATHS_AT_ONCE)
        leaves = np.concatenate([self._leaves(batch) for batch in pieces])
        ends = np.arange(0, len(leaves) + 1, trees)
        reached = sparse.csr_array((np.ones(len(leaves)), leaves, ends), (len(inputs), shape[0]))
        return 0.97 * (reached @ shares).toarray() / trees + 0.03 / causes

    def _leaves(self, features: Floats) -> Ints:
        """The leaf that each death reaches in each tree."""
        state, cells = self.state, features.ravel()
        leaves = np.tile(state["roots"], len(features))
        offsets = np.repeat(np.arange(len(features)) * features.shape[1], len(state["roots"]))
        places, nodes, children = np.arange(len(leaves)), leaves.copy(), state["children"].ravel()
        while len(nodes):
            leaves[places] = nodes
            asked = state["features"][nodes]
            going = np.flatnonzero(asked >= 0)
            places, nodes, offsets = places[going], nodes[going], offsets[going]
            nodes = children[
                2 * nodes + (cells[offsets + asked[going]] > state["thresholds"][nodes])
            ]
        return leaves
