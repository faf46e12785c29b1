import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = dict.fromkeys(
    ("histogram", "histogram_fixed_width"),
    "The bins of integers are of equal width too. ND4J rounds the width down to an integer.",
)


def samples():
    draw = Draws("bincount")
    yield ops.Bincount(draw.integers(0, 4, 6), draw.normal(6), minlength=5)
    yield ops.Bincount(draw.integers(0, 5, 2, 3))
    yield ops.Bincount(np.int32([0, 4, 1, 1]), draw.normal(4, dtype=np.float32), maxlength=3)
    yield ops.Bincount(draw.integers(0, 3, 5), dtype=np.int64)
    yield ops.Bincount(np.int32([0, 1, 1]), minlength=3, maxlength=6)
    draw = Draws("histogram")
    yield ops.Histogram(draw.normal(12), 4)
    yield ops.Histogram(draw.normal(3, 4, dtype=np.float32), 3)
    yield ops.Histogram(np.int32([0, 1, 2, 5, 6]), 3)
    yield differs(ops.Histogram(np.arange(8, dtype=np.int32), 4))
    yield ops.HistogramFixedWidth(draw.normal(12), np.array([-1.0, 1]), 4)
    yield ops.HistogramFixedWidth(draw.normal(3, 4, dtype=np.float32), np.float32([0, 2]), 3)
    yield ops.HistogramFixedWidth(np.int32([-4, 1, 2, 5, 9]), np.int32([0, 6]), 3)
    yield differs(ops.HistogramFixedWidth(np.arange(8, dtype=np.int32), np.int32([0, 7]), 4))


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


@pytest.mark.parametrize(
    "x", [Draws("binned").normal(5, 20), np.arange(8), np.int8([-128, 0, 127])]
)
def test_histograms_are_numpys(x):
    assert_array_equal(base.histogram(x, 4), np.histogram(x, 4)[0], strict=True)
    expected, _ = np.histogram(x.clip(-1, 6), 4, (-1, 6))
    assert_array_equal(base.histogram_fixed_width(x, [-1, 6], 4), expected, strict=True)


def test_histograms_of_odd_values():
    assert base.histogram([2.0, 2.0], 3).tolist() == [2, 0, 0]
    assert base.histogram([], 2).tolist() == [0, 0]
    assert base.histogram_fixed_width([-np.inf, np.inf], [0, 1], 3).tolist() == [1, 0, 1]


def test_histograms_refuse_what_has_no_bins():
    with pytest.raises(OpError, match="finite range"):
        base.histogram([0, np.nan], 2)
    with pytest.raises(OpError, match="bins >= 1"):
        base.histogram([0, 1], 0)
    with pytest.raises(OpError, match="ascending"):
        base.histogram_fixed_width([0.5], [1, 0])
