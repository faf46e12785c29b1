import numpy as np
from numpy.testing import assert_array_equal

from ndops import math, ops
from tests.support.draws import Draws


def samples():
    for cls in (ops.Unique, ops.UniqueWithCounts):
        yield cls(np.array([2.5, -1, 2.5, 0, -1]))
        yield cls(np.int32([[4, 1, 4], [9, 1, 4]]))
        yield cls(np.float32([3]))
    yield ops.ListDiff(np.array([1.0, 5, 2, 5]), np.array([7.0, 0]))
    yield ops.ListDiff(np.int32([4, 1, 4, 9, 2]), np.int32([9, 4]))
    yield ops.ListDiff(np.int64([3, 3, 8]), np.int64([8]))


def test_unique_keeps_the_order_of_first_occurrence():
    x = Draws("repeats").integers(0, 9, 5, 6)
    items = x.ravel().tolist()
    values, indices, counts = math.unique_with_counts(x)
    assert values.tolist() == list(dict.fromkeys(items))
    assert values[indices].tolist() == items
    assert counts.tolist() == [items.count(value) for value in values]
    assert_array_equal(math.unique(x).indices, indices)


def test_unique_of_nothing_and_of_nans():
    assert [output.shape for output in math.unique_with_counts([])] == [(0,)] * 3
    assert math.unique([np.nan, 1, np.nan]).indices.tolist() == [0, 1, 2]


def test_list_diff_matches_a_loop_and_may_leave_nothing():
    x, y = Draws("lists").integers(0, 12, 2, 10)
    values, indices = math.list_diff(x, y)
    assert indices.tolist() == [at for at, element in enumerate(x) if element not in y]
    assert_array_equal(values, x[indices])
    assert math.list_diff(x, x).values.shape == (0,)
