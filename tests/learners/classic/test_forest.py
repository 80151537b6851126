import numpy as np
from sklearn.ensemble import RandomForestClassifier

from narrative.learners.classic import forest, trees


def grown(yes, first, count, bag=0.632):
    random = np.random.default_rng(0)
    classes = [yes[first], yes[~first]]
    bags = [trees.pack(random.random((len(rows), count)) < bag) for rows in classes]
    return trees.grow([trees.pack(rows) for rows in classes], bags, random)


def test_nodes_are_read_level_by_level():
    # Tree 0 asks item 0, then item 1 after a yes. Tree 1 is a leaf.
    nodes = np.array([0, trees.FIRST, trees.SECOND, 1, trees.SECOND, trees.FIRST])
    yes = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], dtype=bool)
    assert trees.choose_first(nodes, 2, trees.pack(yes), 4).tolist() == [[0, 0, 0, 1], [1] * 4]


def test_every_tree_fits_the_deaths_that_it_saw():
    yes = np.random.default_rng(0).random((300, 9)) < 0.5
    first = yes[:, 0] ^ yes[:, 5]
    chosen = trees.choose_first(grown(yes, first, 10, bag=1), 10, trees.pack(yes), 300)
    assert (chosen == first).all()


def test_votes_agree_with_scikit_learn(draw):
    (known, labels), (new, _) = draw(400), draw(300, seed=1)
    nodes = grown(known.items == 1, labels < 2, 200)
    ours = trees.choose_first(nodes, 200, trees.pack(new.items == 1), 300).mean(axis=0)
    theirs = RandomForestClassifier(200, random_state=0).fit(known.items, labels < 2)
    assert np.abs(ours - theirs.predict_proba(new.items)[:, 1]).mean() < 0.04


def test_every_tree_casts_one_vote_in_any_batch(fitted, draw, monkeypatch):
    inputs, labels = draw(150)
    learner = fitted("forest", inputs, labels, forest={"trees": 7, "ranks": False})
    votes = learner.votes(inputs)
    assert (votes.sum(axis=1) == 10 * 7).all()
    np.testing.assert_allclose(learner.predict_proba(inputs), votes / 70)
    monkeypatch.setattr(forest, "_DEATHS_AT_ONCE", 64)
    np.testing.assert_array_equal(learner.votes(inputs), votes)
