import math as standard
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, math, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "floordiv": "ND4J rounds a negative quotient of integers toward zero. ndops rounds it down.",
}


def samples():
    for cls in (
        ops.Add,
        ops.Subtract,
        ops.Multiply,
        ops.Divide,
        ops.Pow,
        ops.SquaredDifference,
        ops.DivideNoNan,
        ops.Floormod,
    ):
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 1, 3), draw.positive(4, 1))
        yield cls(draw.positive(3, dtype=np.float32), draw.positive(dtype=np.float32))
        yield cls(draw.integers(-9, 9, 2, 3), draw.integers(1, 4, 2, 3))
    for cls in (ops.Neg, ops.Abs):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3))
        yield cls(draw.distinct(dtype=np.float32))
        yield cls(draw.integers(-9, 9, 4))
    yield ops.DivideNoNan(np.int64([4, -7, 0]), np.int64([0, 2, 0]))
    dividends, divisors = np.array([7.25, -7.25, 7.25, -7.25]), np.array([2.0, 2.0, -2.0, -2.0])
    for cls in (ops.Floordiv, ops.Fmod):
        yield cls(np.array([[5.25, 1.5], [0.75, 9.5]]), np.array([[2.0, 4.0], [0.5, 3.0]]))
        yield cls(np.float32([-5.5, 3.25]), np.float32([-2, 1.5]))
        yield cls(np.int32([7, 8, 9]), np.int32([2, 3, 4]))
    yield ops.Floormod(dividends, divisors)
    yield ops.Floordiv(dividends[:, None], divisors)
    yield differs(ops.Floordiv(np.int32([-7, 7]), np.int32([2, -2])))
    yield ops.Fmod(dividends, divisors)


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (math.add, operator.add),
        (math.subtract, operator.sub),
        (math.multiply, operator.mul),
        (math.divide, operator.truediv),
        (math.pow, operator.pow),
        (math.floordiv, operator.floordiv),
        (math.floormod, operator.mod),
        (math.fmod, standard.fmod),
        (math.divide_no_nan, operator.truediv),
        (math.squared_difference, lambda x, y: (x - y) ** 2),
    ],
)
def test_broadcast_arithmetic_is_pythons(function, reference):
    xs, ys = [0.5, 3.0], [-2.0, 1.5, 4.0]
    assert_allclose(function([[x] for x in xs], ys), [[reference(x, y) for y in ys] for x in xs])


def test_integers_round_toward_zero():
    assert math.divide([7, -7, 7, -7], [2, 2, -2, -2]).tolist() == [3, -3, -3, 3]
    assert math.pow([2, 1, -1, -1, 3], [-1, -5, -3, -2, 2]).tolist() == [0, 1, -1, 1, 9]
    with pytest.raises(OpError, match="integer zero"):
        math.divide([1], [0])


def test_neg_and_abs():
    assert (math.neg([2, -3]).tolist(), math.abs([2, -3]).tolist()) == ([-2, 3], [2, 3])


def test_whole_quotients_and_remainders_of_integers():
    x, y = [7, -7, 7, -7], [2, 2, -2, -2]
    assert math.floordiv(x, y).tolist() == list(map(operator.floordiv, x, y))
    assert math.floormod(x, y).tolist() == list(map(operator.mod, x, y))
    assert math.fmod(x, y).tolist() == [1, -1, 1, -1]
    for function in (math.floordiv, math.floormod, math.fmod):
        with pytest.raises(OpError, match="integer zero"):
            function([1], [0])


def test_divide_no_nan_gives_zero_whatever_the_dividend():
    assert math.divide_no_nan([0.0, 1.0, np.inf, np.nan], 0).tolist() == [0, 0, 0, 0]
