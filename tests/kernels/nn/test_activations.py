import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit, ndtr

import ndops
from ndops import nn, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "precise_gelu": "ND4J cubes `0.044715 * x`, where the published formula cubes only `x`, and so"
    " strays from GELU by up to 0.035. ndops uses the published formula.",
    "softplus": "ND4J gives inf once `exp(x)` overflows. ndops gives `x`.",
    "logsigmoid": "Far below 0, ND4J's sigmoid underflows before it takes the logarithm. ndops"
    " gives `x`.",
}


def rational_tanh(x):
    y = abs(2 * x / 3)
    return 1.7159 * np.sign(x) * (1 - 1 / (1 + y + y**2 + 1.41645 * y**4))


def tanh_gelu(x):
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


REFERENCES = {
    nn.sigmoid: expit,
    nn.log_sigmoid: log_expit,
    nn.hard_sigmoid: lambda x: np.interp(x, [-2.5, 2.5], [0, 1]),
    nn.hard_tanh: lambda x: np.interp(x, [-1, 1], [-1, 1]),
    nn.rational_tanh: rational_tanh,
    nn.rectified_tanh: lambda x: max(math.tanh(x), 0),
    nn.softplus: lambda x: np.logaddexp(0, x),
    nn.softsign: lambda x: x / (1 + abs(x)),
    nn.swish: lambda x: x * expit(x),
    nn.mish: lambda x: x * math.tanh(np.logaddexp(0, x)),
    nn.gelu: lambda x: x * expit(1.702 * x),
    nn.precise_gelu: tanh_gelu,
    nn.exact_gelu: lambda x: x * math.erfc(-x / math.sqrt(2)) / 2,
}


def samples():
    draw = Draws("relu")
    yield ops.Relu(draw.distinct(2, 3))
    yield ops.Relu(draw.distinct(6, dtype=np.float32), cutoff=0.25)
    yield ops.Relu(draw.integers(-5, 5, 4))
    for name in (
        *("sigmoid", "logsigmoid", "hardsigmoid", "hardtanh", "rationaltanh", "rectifiedtanh"),
        *("softplus", "softsign", "swish", "mish", "gelu", "exact_gelu"),
    ):
        cls, draw = ndops.op_class(name), Draws(name)
        yield cls(5 * draw.distinct(2, 3))
        yield cls(draw.distinct(5, dtype=np.float32))
        yield cls(draw.distinct())
    yield differs(ops.Softplus(np.float32([1, 200])))
    yield differs(ops.LogSigmoid(np.float32([1, -200])))
    yield differs(ops.PreciseGelu(Draws("precise_gelu").normal(2, 3)))
    # Near 0 and far from it, the cubic term does not show.
    yield ops.PreciseGelu(np.float64([[-0.1, 0.05], [9, -12]]))
    yield ops.PreciseGelu(np.float32([0.125, 20, -20]))
    yield ops.PreciseGelu(np.array(0.1))


def test_relu_raises_values_to_the_cutoff():
    assert nn.relu([-2.0, 0.25, 3.0], cutoff=0.5).tolist() == [0.5, 0.5, 3.0]


@pytest.mark.parametrize("function", REFERENCES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-13), (np.float32, 1e-6)])
def test_values_are_right_and_never_warn(function, dtype, tolerance):
    x = np.concatenate([np.linspace(-8, 8, 65), [-3e38, -1000, -90, 90, 1000, 3e38]]).astype(dtype)
    with np.errstate(all="raise"):
        result = function(x)
    assert result.dtype == dtype
    expected = [REFERENCES[function](element) for element in x.tolist()]
    assert_allclose(result, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("function", REFERENCES)
def test_gradients_are_finite_far_from_zero(function):
    graph = ndops.Graph()
    x = graph.variable("x", np.float32([-1e20, -1000, 1000, 1e20]))
    gradient = graph.gradients({}, function(x), ["x"])["x"]
    assert_allclose(gradient, gradient.round().clip(0, 1), atol=1e-5)


@pytest.mark.parametrize(("function", "error"), [(nn.gelu, 0.021), (nn.precise_gelu, 0.0005)])
def test_gelus_are_as_close_as_their_docs_say(function, error):
    x = np.linspace(-6, 6, 1201)
    assert_allclose(function(x), x * ndtr(x), atol=error)
