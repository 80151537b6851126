import numpy as np

from narrative.text.sequences import Sequences

TOKENS = Sequences.of([[3, 1, 3], [], [4], []])
COUNTS = np.array([[0, 1, 0, 2, 0, 0], [0] * 6, [0, 0, 0, 0, 1, 0], [0] * 6])


def test_counts_add_up_repeats_and_keep_empty_narratives():
    assert (TOKENS.counts(6).toarray() == COUNTS).all()


def test_sums_equal_the_product_with_the_whole_table():
    table = np.arange(12).reshape(6, 2)
    assert (TOKENS.bag.sums(TOKENS.bag.repeats, table) == COUNTS @ table).all()


def test_unit_rows_leave_a_row_of_zeros_alone():
    rows = TOKENS.bag.unit_rows(np.array([3, 4, 0], dtype=np.float32), 6).toarray()
    assert np.allclose(rows[0, [1, 3]], [0.6, 0.8])
    assert not rows[1:].any()
