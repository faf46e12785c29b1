import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.samples import function_of


def rational_tanh(x):
    m = abs(2 * x / 3)
    return math.copysign(1.7159 * (1 - 1 / (1 + m + m**2 + 1.41645 * m**4)), x)


FORMULAS = {
    "old_assign": lambda x: x,
    "oneminus": lambda x: 1 - x,
    "timesoneminus": lambda x: x - x * x,
    "setrange": lambda x: x if 0 <= x <= 1 else 0,
    "stabilize": lambda x: min(max(x, -3.79297773665), 3.79297773665),
    "hard_sigmoid": lambda x: min(max(x / 5 + 0.5, 0), 1),
    "leakyrelu": lambda x: max(x, x / 100),
    "rational_tanh": rational_tanh,
    "rectified_tanh": lambda x: max(0, math.tanh(x)),
}


def samples():
    for name in FORMULAS:
        draw, op = Draws(name), ndops.op_class(name)
        yield op(draw.distinct(2, 3))
        yield op(draw.distinct(8, dtype=np.float32) * 6)
        yield op(np.array(-0.3))
    for op in (ops.OldAssign, ops.OneMinus, ops.TimesOneMinus):
        yield op(np.int32([[3, -2, 0]]))
    yield ops.SetRange(np.array([-3.3, -0.5, 1.5, 2.6]), low=-1, high=2)
    yield ops.Stabilize(np.array([-3, -1, 0.5, 2.5]), k=2)
    yield ops.Stabilize(np.array([-3, -1, 0.5, 2.5]), k=-2)
    yield ops.LegacyLeakyRelu(np.array([-3, 0.5]), 1.5)


@pytest.mark.parametrize("name", FORMULAS)
def test_values_match_python(name):
    x = np.linspace(-6, 6, 25)
    assert_allclose(function_of(ndops.op_class(name))(x), list(map(FORMULAS[name], x)), atol=1e-12)


def test_set_range_rescales_what_lies_outside():
    assert legacy.set_range([-1.5, 0.5, 2.5], low=-1, high=2).tolist() == [-6, 0.5, 6]


def test_rational_tanh_levels_off_without_overflow():
    assert_allclose(legacy.rational_tanh(np.float32([-np.inf, 1e30])), [-1.7159, 1.7159], 1e-6)


def test_old_assign_copies():
    x = np.arange(3)
    assert not np.shares_memory(legacy.old_assign(x), x)
