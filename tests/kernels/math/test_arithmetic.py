import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, math, ops
from tests.support.draws import Draws


def samples():
    for cls in (ops.Add, ops.Subtract, ops.Multiply, ops.Divide, ops.Pow):
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 1, 3), draw.positive(4, 1))
        yield cls(draw.positive(3, dtype=np.float32), draw.positive(dtype=np.float32))
        yield cls(draw.integers(-9, 9, 2, 3), draw.integers(1, 4, 2, 3))
    for cls in (ops.Neg, ops.Abs):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3))
        yield cls(draw.distinct(dtype=np.float32))
        yield cls(draw.integers(-9, 9, 4))


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (math.add, operator.add),
        (math.subtract, operator.sub),
        (math.multiply, operator.mul),
        (math.divide, operator.truediv),
        (math.pow, operator.pow),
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
