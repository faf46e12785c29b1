import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("bincount")
    yield ops.Bincount(draw.integers(0, 4, 6), draw.normal(6), minlength=5)
    yield ops.Bincount(draw.integers(0, 5, 2, 3))
    yield ops.Bincount(np.int32([0, 4, 1, 1]), draw.normal(4, dtype=np.float32), maxlength=3)
    yield ops.Bincount(draw.integers(0, 3, 5), dtype=np.int64)


def test_bincount_is_numpys():
    draw = Draws("counts")
    x, weights = draw.integers(0, 6, 40), draw.normal(40)
    assert_array_equal(base.bincount(x, minlength=9), np.bincount(x, minlength=9))
    assert_allclose(base.bincount(x, weights, maxlength=3), np.bincount(x, weights)[:3])
    assert_array_equal(base.bincount([], minlength=2), [0, 0])


def test_bincount_keeps_large_integer_weights_exact():
    assert base.bincount([0, 0], np.int64([2**60, 1])).tolist() == [2**60 + 1]


def test_bincount_refuses_negative_values():
    with pytest.raises(OpError, match="negative"):
        base.bincount([1, -1])
