"""Two-class random forests (Breiman, 2001) on yes/no items, grown and applied on bit sets.

Thirty-four causes need 56,100 small trees. A general library spends its time between them, so
here a node is the set of deaths that reach it, 64 to a word, and a whole level of a forest is
split at once.

A forest is one array of nodes, level after level. A node holds the item that it asks about, or
FIRST or SECOND for a leaf. The level after n questions lists their n "no" children, then their n
"yes" children.
"""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from narrative.runtime.arrays import Flags, Floats, Ints

FIRST, SECOND = -1, -2

Sets = NDArray[np.uint64]  # words by sets


def pack(members: Flags) -> Sets:
    """From flags, deaths by sets."""
    padded = np.zeros((members.shape[1], ceil(len(members) / 64) * 64), dtype=bool)
    padded[:, : len(members)] = members.T
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


def grow(yes: list[Sets], bags: list[Sets], random: np.random.Generator) -> Ints:
    """A full-depth tree for each bag of deaths. Both arguments hold the two classes apart.

    Each node takes the best Gini split among a square root of the items, drawn with replacement.
    Where none of them divides the node it tries all items.
    """
    answers, nodes, border = np.vstack(yes), np.vstack(bags), len(yes[0])
    items = answers.shape[1]
    levels = []
    while nodes.shape[1]:
        first, second = _sizes(nodes, border)
        level = np.where(first > second, FIRST, SECOND)
        ties = np.flatnonzero(first == second)
        level[ties] = random.choice([FIRST, SECOND], len(ties))
        mixed = np.flatnonzero((first > 0) & (second > 0))
        for exhaustive in (False, True):
            if not len(mixed):
                break
            if exhaustive:
                tried = np.tile(random.permutation(items), (len(mixed), 1))
            else:
                tried = random.integers(items, size=(len(mixed), int(items**0.5)))
            with_item = answers.take(tried, axis=1) & nodes[:, mixed, None]
            impurity = _impurity(
                *_sizes(with_item, border), first[mixed, None], second[mixed, None]
            )
            best = np.arange(len(mixed)), impurity.argmin(axis=1)
            divides = np.isfinite(impurity[best])
            level[mixed[divides]] = tried[best][divides]
            mixed = mixed[~divides]
        levels.append(level)
        nodes = _children(nodes, level, answers)
    return np.concatenate(levels)


def choose_first(forest: Ints, trees: int, yes: Sets, deaths: int) -> NDArray[np.uint8]:
    """Trees by deaths: one where the tree votes for the first class."""
    nodes = ~np.zeros((len(yes), trees), dtype=np.uint64)
    tree_of_node = np.arange(trees)
    leaves, tree_of_leaf = [], []
    while len(tree_of_node):
        level, forest = forest[: len(tree_of_node)], forest[len(tree_of_node) :]
        leaves.append(nodes[:, level == FIRST])
        tree_of_leaf.append(tree_of_node[level == FIRST])
        nodes, tree_of_node = _children(nodes, level, yes), np.tile(tree_of_node[level >= 0], 2)
    chosen = np.zeros((trees, len(yes)), dtype=np.uint64)
    cells = np.concatenate(tree_of_leaf) * len(yes) + np.arange(len(yes))[:, None]
    # A tree's leaves share no death, so their sum is their union.
    np.add.at(chosen.reshape(-1), cells.ravel(), np.hstack(leaves).ravel())
    return np.unpackbits(chosen.view(np.uint8), axis=1, count=deaths)


def _children(nodes: Sets, level: Ints, answers: Sets) -> Sets:
    asking = np.flatnonzero(level >= 0)
    parents = nodes.take(asking, axis=1)
    with_item = parents & answers.take(level[asking], axis=1)
    return np.hstack([parents ^ with_item, with_item])


def _sizes(sets: Sets, border: int) -> tuple[Floats, Floats]:
    """How many deaths of each class the sets hold."""
    counts = np.bitwise_count(sets)
    return counts[:border].sum(0, dtype=np.float32), counts[border:].sum(0, dtype=np.float32)


def _impurity(first_yes: Floats, second_yes: Floats, first: Floats, second: Floats) -> Floats:
    """The children's Gini impurity, weighted by size; infinite where one child is empty."""
    first_no, second_no = first - first_yes, second - second_yes
    with np.errstate(invalid="ignore"):
        impurity = first_yes * second_yes / (first_yes + second_yes)
        impurity += first_no * second_no / (first_no + second_no)
    return np.where(np.isnan(impurity), np.inf, impurity)
