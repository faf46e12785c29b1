import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import ndops
from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs, function_of

# What each op is the slope of.
CURVES = {
    "_sigmoidderivative": expit,
    "_tanhderivative": np.tanh,
    "tanderivative": np.tan,
    "cubederivative": lambda x: x**3,
    "softsignderivative": lambda x: x / (1 + abs(x)),
    "_swishderivative": lambda x: x * expit(x),
    "_geluderivative": lambda x: x * expit(1.702 * x),
    "_precise_geluderivative": lambda x: (
        x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
    ),
    "_mishderivative": lambda x: x * np.tanh(np.log1p(np.exp(x))),
    "rational_tanh_derivative": legacy.rational_tanh,
    "rectified_tanh_derivative": legacy.rectified_tanh,
    "seluderivative": lambda x: 1.05070098736 * np.where(x > 0, x, 1.67326324235 * np.expm1(x)),
    "hard_sigmoidderivative": legacy.hard_sigmoid,
    "hardtanhderivative": lambda x: np.clip(x, -1, 1),
    "leakyreluderivative": legacy.leakyrelu,
}
DIFFERENCES = {
    "_precise_geluderivative": (
        "ND4J cubes the coefficients of the cubic terms along with `x`, which puts it off by up"
        " to 0.03. ndops gives the slope of the usual tanh form of GELU."
    ),
}
GRADIENT_WRONG_WHEN_EXTREME = {
    "rational_tanh_derivative": "The gradient is a multiple of the result, which underflows."
}
HIDES_NAN = dict.fromkeys(
    [
        "hard_sigmoidderivative",
        "hardtanhderivative",
        "leakyreluderivative",
        "rectified_tanh_derivative",
    ],
    "It tests a condition, which a NaN fails, as in ND4J.",
)


def samples():
    for name in [curve for curve in CURVES if curve not in DIFFERENCES]:
        draw, op = Draws(name), ndops.op_class(name)
        yield op(draw.distinct(2, 3))
        yield op(draw.distinct(8, dtype=np.float32) * 3.1)
        yield op(np.array(-0.3))
    yield ops.PreciseGeluDerivative(np.array([[-0.06, 0.02], [0.05, 0]]))
    yield ops.PreciseGeluDerivative(np.float32([-12, 0.04, 12]))
    yield ops.PreciseGeluDerivative(np.array(-0.03))
    yield differs(ops.PreciseGeluDerivative(np.array([-2, 1, 1.5])))
    yield ops.LeakyReluDerivative(np.array([-3, 0.5]), 1.5)
    draw = Draws("_powderivative")
    yield ops.PowDerivative(draw.positive(2, 3), 2.5)
    yield ops.PowDerivative(draw.distinct(4, dtype=np.float32), 3)
    yield ops.PowDerivative(draw.positive(3), -1.0)


@pytest.mark.parametrize("name", CURVES)
def test_slopes_match_finite_differences(name):
    x, curve = np.linspace(-4.05, 4.05, 28), CURVES[name]
    expected = (curve(x + 1e-6) - curve(x - 1e-6)) / 2e-6
    assert_allclose(function_of(ndops.op_class(name))(x), expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("name", sorted(CURVES.keys() - {"tanderivative", "cubederivative"}))
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_slopes_settle_far_out_without_warning(name, dtype):
    function, largest = function_of(ndops.op_class(name)), np.finfo(dtype).max
    with np.errstate(all="raise"):
        slopes = function(np.array([-largest, largest], dtype))
    assert_allclose(slopes, function([-200.0, 200.0]), atol=1e-4)


def test_pow_derivative():
    assert_allclose(legacy.pow_derivative([4.0, 9.0], 0.5), [1 / 4, 1 / 6])
    assert legacy.pow_derivative([0.0, 2.0], 0).tolist() == [0, 0]


@pytest.mark.parametrize(
    "function", [legacy.pow_derivative, legacy.leakyrelu, legacy.leaky_relu_derivative]
)
def test_gradient_of_the_scalar(function):
    x = np.array([0.3, 2.0] if function is legacy.pow_derivative else [-0.3, 2.0])
    graph = ndops.Graph()
    loss = function(graph.constant("x", x), graph.variable("scalar", np.array(1.5)))
    expected = (function(x, 1.5 + 1e-6) - function(x, 1.5 - 1e-6)).sum() / 2e-6
    assert_allclose(graph.gradients({}, loss, ["scalar"])["scalar"], expected, rtol=1e-6)
