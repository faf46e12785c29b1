import math
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.samples import function_of

FORMULAS = {
    "add_scalar": operator.add,
    "sub_scalar": operator.sub,
    "rsub_scalar": lambda x, scalar: scalar - x,
    "mul_scalar": operator.mul,
    "div_scalar": operator.truediv,
    "rdiv_scalar": lambda x, scalar: scalar / x,
    "max_scalar": max,
    "scalar_min": min,
    "set_scalar": lambda x, scalar: scalar,
    "setvalorless_scalar": lambda x, scalar: scalar,
    "fmod_scalar": math.fmod,
    "remainder_scalar": math.remainder,
    "pow": math.pow,
}
WRONG_WHEN_EXTREME = dict.fromkeys(
    ["fmod_scalar", "remainder_scalar"],
    "The divisor is rounded to the dtype, and a huge quotient multiplies that error.",
)


def samples():
    for name in FORMULAS:
        draw, op = Draws(name), ndops.op_class(name)
        yield op(draw.positive(2, 3) if name == "pow" else draw.distinct(2, 3), 0.55)
        yield op(draw.distinct(5, dtype=np.float32) * 3, np.float32(-2))
        yield op(draw.integers(1, 9, 4) * np.int32([1, -1, 1, -1]), 3)
    yield ops.RemainderScalar(np.int64([2, 6, -2, -6, 7]), 4)


@pytest.mark.parametrize("name", FORMULAS)
def test_values_match_python(name):
    x = Draws(name).distinct(8) * 5
    result = function_of(ndops.op_class(name))(x, 2)
    assert_allclose(result, [FORMULAS[name](element, 2) for element in x])


@pytest.mark.parametrize("name", FORMULAS)
def test_gradient_of_the_scalar(name):
    function, x = function_of(ndops.op_class(name)), np.array([0.3, 1.1, 2.9])
    graph = ndops.Graph()
    loss = function(graph.constant("x", x), graph.variable("scalar", np.array(0.9)))
    expected = (function(x, 0.9 + 1e-6) - function(x, 0.9 - 1e-6)).sum() / 2e-6
    assert_allclose(graph.gradients({}, loss, ["scalar"])["scalar"], expected, rtol=1e-6)


def test_add_scalar_keeps_the_dtype_unless_a_fraction_would_be_lost():
    assert_array_equal(legacy.add_scalar(np.float32([1]), 0.5), np.float32([1.5]), strict=True)
    assert_array_equal(legacy.add_scalar(np.int32([1]), 2.0), np.int32([3]), strict=True)
    assert legacy.add_scalar(np.int32([1]), 0.5).tolist() == [1.5]


def test_integer_division_rounds_toward_zero():
    assert legacy.div_scalar([7, -7], 2).tolist() == [3, -3]
    assert legacy.rdiv_scalar([2, -2], 7).tolist() == [3, -3]


@pytest.mark.parametrize(
    "function", [legacy.div_scalar, legacy.fmod_scalar, legacy.remainder_scalar]
)
def test_an_integer_zero_divisor_is_refused(function):
    with pytest.raises(ndops.OpError, match="zero"):
        function([1, 2], 0)
