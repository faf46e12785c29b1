import operator

import numpy as np
import pytest

import ndops
from tests.support.draws import Draws
from tests.support.samples import function_of

FORMULAS = {
    "broadcast_equalto": operator.eq,
    "broadcast_notequal": operator.ne,
    "broadcast_greaterthan": operator.gt,
    "broadcast_greaterthanorequal": operator.ge,
    "broadcast_lessthan": operator.lt,
    "broadcast_lessthanorequal": operator.le,
}


def samples():
    for name in FORMULAS:
        draw, op = Draws(name), ndops.op_class(name)
        for shape, other, axis, dtype in [
            ((3, 3), (3,), 1, np.float64),
            ((2, 3, 2), (2, 2), (0, 2), np.float32),
            ((3, 4), (3, 1), 0, np.int32),
        ]:
            x, y = (draw.integers(0, 3, *sizes, dtype=dtype) for sizes in (shape, other))
            yield op(x, y, axis)


@pytest.mark.parametrize("name", FORMULAS)
def test_values_match_a_loop(name):
    x, y = np.arange(9).reshape(3, 3), [1, 5, 6]
    expected = [[FORMULAS[name](element, y[row]) for element in x[row]] for row in range(3)]
    assert function_of(ndops.op_class(name))(x, y, axis=0).tolist() == expected
