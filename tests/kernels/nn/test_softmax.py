import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

from ndops import nn, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "log_softmax": "ND4J takes the logarithm of the probabilities, which underflow for a score far"
    " below the greatest. ndops gives the true value.",
}


def samples():
    draw = Draws("softmax")
    yield ops.Softmax(draw.normal(2, 3))
    yield ops.Softmax(draw.normal(3, 2, 2, dtype=np.float32), axis=0)
    yield ops.Softmax(draw.normal(4))
    draw = Draws("log_softmax")
    yield ops.LogSoftmax(draw.normal(2, 3))
    yield ops.LogSoftmax(draw.normal(3, 2, 2, dtype=np.float32), axis=0)
    yield ops.LogSoftmax(draw.normal(2, 3, 2), axis=1)
    yield differs(ops.LogSoftmax(np.float32([[0, 200], [1, 2]])))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_softmax_is_scipys(axis):
    x = Draws("scores").normal(70, 40, 30)
    assert_allclose(nn.softmax(x, axis=axis), scipy.special.softmax(x, axis))
    assert_allclose(nn.log_softmax(x, axis=axis), scipy.special.log_softmax(x, axis))


def test_extreme_scores_raise_no_floating_point_error():
    with np.errstate(all="raise"):
        assert nn.softmax(np.float32([3e38, -3e38, 0])).tolist() == [1, 0, 0]
        assert nn.log_softmax(np.float32([1000, -1000])).tolist() == [0, -2000]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 85, 1000, -95, -1000])
@pytest.mark.parametrize("row", [0, 500])
def test_many_rows_of_which_one_is_far_from_zero(dtype, offset, row):
    x = Draws("far").normal(1000, 600).astype(dtype)
    x[row] += offset
    x[:, 7] = -np.inf
    expected = scipy.special.softmax(x.astype(np.float64), -1)
    assert_allclose(nn.softmax(x), expected, rtol=20 * np.finfo(dtype).eps)


def test_a_nan_among_many_rows_spoils_only_its_own():
    x = np.zeros((100, 100))
    x[40, 3] = np.nan
    expected = np.full(x.shape, 0.01)
    expected[40] = np.nan
    assert_allclose(nn.softmax(x), expected)


def test_a_long_leading_axis_does_not_drift():
    x = np.tile(np.float32([[0, 0], [-1.1, -0.3]]), (2**19, 1))
    assert_allclose(nn.softmax(x, axis=0), scipy.special.softmax(x.astype(float), 0), rtol=1e-5)
    assert_allclose(
        nn.log_softmax(x, axis=0), scipy.special.log_softmax(x.astype(float), 0), rtol=1e-6
    )


def test_log_softmax_keeps_the_small_loss_of_a_sure_answer():
    found = nn.log_softmax(np.float32([[0, -18, -18], [1, 1, -np.inf]]))[:, 0]
    assert_allclose(found, [-2 * np.exp(-18), -np.log(2)], rtol=1e-6)
