import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("roll")
    yield ops.Roll(draw.normal(2, 3), 2)
    yield ops.Roll(draw.normal(3, 4, dtype=np.float32), 1, axis=-1)
    yield ops.Roll(draw.integers(0, 9, 3, 3), (1, 2), (0, 1))
    yield ops.Roll(draw.normal(3, 4), (1, 2), (0, 1))
    draw = Draws("transpose")
    yield ops.Transpose(draw.normal(2, 3))
    yield ops.Transpose(draw.normal(2, 3, 4, dtype=np.float32), (1, 2, 0))
    yield ops.Transpose(draw.integers(0, 9, 2, 1, 3), (0, 2, 1))
    draw = Draws("reshape")
    yield ops.Reshape(draw.normal(2, 3), (3, -1))
    yield ops.Reshape(draw.normal(2, 3, 2, dtype=np.float32), (4, 3))
    yield ops.Reshape(draw.integers(0, 9, 1, 1), ())
    draw = Draws("reshapeas")
    yield ops.ReshapeAs(draw.normal(2, 3), draw.normal(6))
    yield ops.ReshapeAs(draw.normal(4, dtype=np.float32), draw.normal(2, 2, dtype=np.float32))
    yield ops.ReshapeAs(draw.integers(0, 9, 2, 2), draw.integers(0, 9, 4, 1))
    draw = Draws("permute")
    yield ops.Permute(draw.normal(2, 3, 2), (2, 0, 1))
    yield ops.Permute(draw.normal(2, 3, dtype=np.float32))
    yield ops.Permute(draw.integers(0, 9, 2, 1, 3), (1, 0, 2))


X = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    ("shift", "axis"),
    [
        (2, None),
        (-50, None),
        (0, 1),
        (7, 1),
        (-1, -1),
        (1, (0, 2)),
        ((1, -2), (1, 2)),
        ((1, 1), (2, 2)),
    ],
)
def test_roll_is_numpys(shift, axis):
    result = base.roll(X, shift, axis)
    assert_array_equal(result, np.roll(X, shift, axis))
    assert not np.shares_memory(result, X)


def test_roll_takes_empty_arrays_and_scalars():
    assert base.roll(np.zeros((0, 3)), 2, axis=0).shape == (0, 3)
    assert base.roll(5, 2) == 5


def test_transpose_and_reshape_are_numpys():
    assert_array_equal(base.transpose(X, (-1, 0, 1)), X.transpose(2, 0, 1))
    assert_array_equal(base.reshape(X, (4, -1)), X.reshape(4, 6))
    assert_array_equal(base.reshape_as(X.T, X), X.T.reshape(X.shape))


def test_reshape_works_out_a_size_between_empty_shapes():
    assert base.reshape(np.zeros((10, 0)), (2, 0, -1)).shape == (2, 0, 5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.roll(X, 1, 3), "axis 3 is out of range"),
        (lambda: base.roll(X, (1, 2, 3), (0, 1)), "3 values for 2 axes"),
        (lambda: base.transpose(X, (0, 0, 1)), "twice"),
        (lambda: base.reshape(X, (5, -1)), r"cannot reshape \(2, 3, 4\)"),
        (lambda: base.reshape(X, (-2, 12)), "negative"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()


def test_permute_moves_each_element():
    result = base.permute(X, (2, 0, 1))
    assert all(result[k, i, j] == X[i, j, k] for i, j, k in np.ndindex(X.shape))
