from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from selfrep_sa.base.arrays import first_of_each, rank_among_equals, sorted_order

KEYS = st.integers(-2, 2) | st.sampled_from([-(2**40), 2**40, 2**62, -(2**62)])


@given(st.lists(st.tuples(KEYS, KEYS, st.integers(0, 2)), min_size=1, max_size=30))
def test_sorted_order_equals_a_stable_sort(rows):
    with patch("selfrep_sa.base.arrays._FEW_ROWS", 1):
        first, second, third = np.array(rows).T
        assert sorted_order(first, second, third.astype(np.uint8)).tolist() == sorted(
            range(len(rows)), key=rows.__getitem__
        )


@given(st.lists(st.integers(-5, 5)))
def test_first_of_each(values):
    assert first_of_each(np.array(values, int)).tolist() == list(map(values.index, sorted(set(values))))


@given(st.lists(KEYS, max_size=30))
def test_ranks_among_equals_count_the_earlier_ones(keys):
    expected = [keys[:number].count(key) for number, key in enumerate(keys)]
    assert rank_among_equals(np.array(keys, np.int64)).tolist() == expected
