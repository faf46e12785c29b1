import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {"squeeze": "An axis of size 0 stays. ND4J drops it with those of size 1."}


def samples():
    draw = Draws("expand_dims")
    yield ops.ExpandDims(draw.normal(2, 3), 1)
    yield ops.ExpandDims(draw.normal(3, dtype=np.float32), -1)
    yield ops.ExpandDims(draw.integers(0, 9), 0)
    draw = Draws("squeeze")
    yield ops.Squeeze(draw.normal(2, 1, 3, 1))
    yield ops.Squeeze(draw.normal(1, 2, 1, dtype=np.float32), -1)
    yield ops.Squeeze(draw.integers(0, 9, 1, 2, 1), (0, 1))
    yield differs(ops.Squeeze(np.zeros((1, 0, 2), np.int32)))
    draw = Draws("flatten")
    yield ops.Flatten([draw.normal(2, 3), draw.normal(2)])
    yield ops.Flatten(
        [draw.normal(2, 3, 2, dtype=np.float32), draw.normal(dtype=np.float32)], order="F"
    )
    yield ops.Flatten([draw.integers(0, 9, 2, 2)], order="F")
    draw = Draws("flatten_2d")
    yield ops.Flatten2d(draw.normal(2, 3, 2))
    yield ops.Flatten2d(draw.normal(2, 2, 3, dtype=np.float32), axis=-1)
    yield ops.Flatten2d(draw.integers(0, 9, 2, 2), axis=0)


X = np.arange(6).reshape(1, 2, 1, 3)


@pytest.mark.parametrize("axis", range(-5, 5))
def test_expand_dims_is_numpys(axis):
    assert_array_equal(base.expand_dims(X, axis), np.expand_dims(X, axis), strict=True)


@pytest.mark.parametrize("axis", [None, 0, -2, (0, 2)])
def test_squeeze_is_numpys(axis):
    assert_array_equal(base.squeeze(X, axis), np.squeeze(X, axis), strict=True)


def test_squeeze_keeps_axes_of_other_sizes():
    assert base.squeeze(X, (0, 1)).shape == (2, 1, 3)
    assert base.squeeze(np.zeros((1, 0, 2))).shape == (0, 2)


def test_flatten_reads_in_the_order_asked_for_whatever_the_layout():
    matrix = np.asfortranarray([[1, 2], [3, 4]])
    assert base.flatten([matrix, np.zeros(0, int), 5]).tolist() == [1, 2, 3, 4, 5]
    assert base.flatten([matrix], order="F").tolist() == [1, 3, 2, 4]


@pytest.mark.parametrize(("axis", "shape"), [(0, (1, 6)), (2, (2, 3)), (-1, (2, 3)), (4, (6, 1))])
def test_flatten_2d(axis, shape):
    assert_array_equal(base.flatten_2d(X, axis=axis), np.arange(6).reshape(shape), strict=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.expand_dims(X, 5), "out of range"),
        (lambda: base.squeeze(X, 4), "out of range"),
        (lambda: base.flatten([]), "at least one"),
        (lambda: base.flatten_2d(X, axis=5), "axis <= x.ndim"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
