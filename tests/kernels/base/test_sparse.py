import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import coo_array

from ndops import OpError, base, ops
from tests.support.draws import Draws

DIFFERENCES = {
    "compat_sparse_to_dense": "Strings are placed like any other values, where ND4J garbles them. "
    "Coordinates out of range are refused, where ND4J writes outside the result."
}


def samples():
    draw = Draws("compat_sparse_to_dense")
    op = ops.SparseToDense
    yield op(np.int64([[0, 1], [1, 2], [1, 0]]), (2, 3), draw.normal(3), draw.normal())
    yield op(np.int32([3, 0, 3]), (5,), draw.normal(3, dtype=np.float32), np.float32(2))
    yield op(np.int64([0, 1, 1, 1, 0, 0]), (2, 2, 2), np.int32([4, 5]), np.int32(-1))
    yield op(np.int32([[1, 1], [2, 0]]), (3, 2), draw.normal(2))


def test_a_matrix_is_scipys():
    indices, values = np.array([[2, 0], [0, 3], [1, 1]]), np.array([1.5, -2, 3])
    expected = coo_array((values, indices.T), (3, 4)).toarray()
    assert_array_equal(base.sparse_to_dense(indices, (3, 4), values), expected)
    assert_array_equal(base.sparse_to_dense(indices.ravel(), (3, 4), values), expected)


def test_strings_keep_their_full_length():
    assert base.sparse_to_dense([2, 0], (3,), ["a", "b"], "none").tolist() == ["b", "none", "a"]
    assert base.sparse_to_dense([1], (2,), ["abc"]).tolist() == ["", "abc"]


def test_the_later_of_two_values_stays():
    assert base.sparse_to_dense([1, 1], (2,), [5, 6]).tolist() == [0, 6]


def test_no_values_leave_only_the_fill():
    dense = base.sparse_to_dense(np.zeros((0, 2), int), (1, 2), np.zeros(0), 3)
    assert dense.tolist() == [[3, 3]]


@pytest.mark.parametrize(
    ("indices", "fill", "message"),
    [
        ([0, 2], 0, "range"),
        ([-1, 0], 0, "range"),
        ([0], 0, "indices.size == len"),
        ([0, 0], [1, 2], "fill_value.size == 1"),
    ],
)
def test_bad_calls_are_refused(indices, fill, message):
    with pytest.raises(OpError, match=message):
        base.sparse_to_dense(indices, (2, 2), [1], fill)
