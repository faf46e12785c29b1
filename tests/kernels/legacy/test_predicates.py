import operator

import numpy as np
import pytest

import ndops
from ndops import legacy, ops
from tests.support.samples import differs, function_of

FORMULAS = {
    "eq_scalar": operator.eq,
    "neq_scalar": operator.ne,
    "gt_scalar": operator.gt,
    "gte_scalar": operator.ge,
    "lt_scalar": operator.lt,
    "lte_scalar": operator.le,
}
DIFFERENCES = {
    name: (
        "ND4J rounds both sides to float32, and so takes 16777217 for 16777216. ndops compares"
        " them as they are."
    )
    for name in FORMULAS
    if name != "eq_scalar"
}


def samples():
    for name in FORMULAS:
        op = ndops.op_class(name)
        yield op(np.array(1.5), np.array(2.0))
        yield op(np.float32([3, 0]), np.float32([3, 9, 1]))
        yield op(np.int32([[4]]), np.array(-4, np.int32))
    low, high = np.array(2**24), np.array(2**24 + 1)
    for op in (ops.NeqScalar, ops.GtScalar, ops.LteScalar):
        yield differs(op(high, low))
    for op in (ops.LtScalar, ops.GteScalar):
        yield differs(op(low, high))


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_first_elements_are_compared_exactly(name, offset):
    result = function_of(ndops.op_class(name))([2**60 + offset, 5], [[2**60]])
    assert result.tolist() is FORMULAS[name](offset, 0)


def test_an_empty_side_is_refused():
    with pytest.raises(ndops.OpError, match="size > 0"):
        legacy.eq_scalar([], 1.0)
