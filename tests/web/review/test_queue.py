from collections import Counter

import numpy as np
from scipy.stats import chisquare

from narrative.web.review.queue import draw_queue

CERTAINTY = np.array([0.9, 0.2, 0.0, 0.8, 0.5, 0.95])
CONFLICT = np.array([False, False, False, True, False, False])
EMPTY = np.array([False, False, True, False, False, False])


def test_conflicts_come_first_then_the_least_certain_then_those_with_nothing_to_read():
    assert draw_queue(CERTAINTY, CONFLICT, EMPTY, 6, 0, seed=0)[0].tolist() == [3, 1, 4, 0, 5, 2]
    assert draw_queue(CERTAINTY, CONFLICT, EMPTY, 2, 0, seed=0)[0].tolist() == [3, 1]


def test_the_sample_depends_on_the_seed_and_not_on_the_model():
    def sample(certainty, seed):
        rows, sampled = draw_queue(certainty, certainty > 0.9, certainty < 0.1, 50, 10, seed)
        assert len(set(rows)) == 50
        assert 0 < sampled[:25].sum() < 10
        return rows[sampled].tolist()

    one, other = np.random.default_rng(0).random((2, 200))
    assert sample(one, 1) == sample(other, 1) != sample(one, 2)


def test_every_ordered_sample_is_equally_likely():
    plans = (draw_queue(CERTAINTY, CONFLICT, EMPTY, 4, 2, seed) for seed in range(3000))
    counts = Counter(tuple(rows[sampled]) for rows, sampled in plans)
    assert len(counts) == 6 * 5
    assert chisquare(list(counts.values())).pvalue > 0.01
