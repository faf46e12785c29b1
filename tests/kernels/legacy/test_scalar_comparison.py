import operator

import numpy as np
import pytest

import ndops
from ndops import legacy
from tests.support.draws import Draws
from tests.support.samples import function_of

FORMULAS = {
    "equals_scalar": operator.eq,
    "notequals_scalar": operator.ne,
    "greaterthan_scalar": operator.gt,
    "greaterthanorequal_scalar": operator.ge,
    "lessthan_scalar": operator.lt,
    "lessthanorequal_scalar": operator.le,
    "eps_scalar": lambda x, scalar: abs(x - scalar) <= 1e-12,
    "and_scalar": lambda x, scalar: bool(x and scalar),
    "or_scalar": lambda x, scalar: bool(x or scalar),
    "xor_scalar": lambda x, scalar: bool(x) != bool(scalar),
    "not_scalar": operator.ne,
}


def samples():
    for name in FORMULAS:
        op = ndops.op_class(name)
        yield op(np.array([[0, 0.5, 1], [-2, 0.5 + 1e-13, 0.5 + 1e-9]]), np.float64(0.5))
        yield op(np.float32([-2, 0, 3, -4]), np.float32(-2))
        yield op(Draws(name).integers(-1, 2, 2, 2, 2), 0)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("scalar", [0, 2, 1.5, -1, 300])
@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64, bool])
def test_values_match_python(name, scalar, dtype):
    x = np.array([0, 1, 2, 3], dtype)
    result = function_of(ndops.op_class(name))(x, scalar)
    assert result.tolist() == [FORMULAS[name](element, scalar) for element in x.tolist()]


def test_the_scalar_is_rounded_like_the_tensor():
    assert legacy.equals_scalar(np.float32(0.1), 0.1)
