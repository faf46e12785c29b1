import numpy as np
import scipy.special

from ndops import nn, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("relu")
    yield ops.Relu(draw.distinct(2, 3))
    yield ops.Relu(draw.distinct(6, dtype=np.float32), cutoff=0.25)
    yield ops.Relu(draw.integers(-5, 5, 4))
    draw = Draws("sigmoid")
    yield ops.Sigmoid(draw.normal(2, 3))
    yield ops.Sigmoid(draw.normal(5, dtype=np.float32))
    yield ops.Sigmoid(draw.normal())


def test_relu_raises_values_to_the_cutoff():
    assert nn.relu([-2.0, 0.25, 3.0], cutoff=0.5).tolist() == [0.5, 0.5, 3.0]


def test_sigmoid_is_scipys():
    x = np.linspace(-1000, 1000, 401)
    with np.errstate(all="raise"):
        result = nn.sigmoid(x)
    np.testing.assert_allclose(result, scipy.special.expit(x), atol=1e-300)
