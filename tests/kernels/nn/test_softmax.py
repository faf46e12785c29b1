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
