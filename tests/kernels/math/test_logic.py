import operator

import numpy as np
import pytest

import ndops
from ndops import math, ops
from tests.support.draws import Draws
from tests.support.samples import differs

REFERENCES = {
    ops.LogicalAnd: operator.and_,
    ops.LogicalOr: operator.or_,
    ops.LogicalXor: operator.xor,
}
DIFFERENCES = {
    cls.op_name: "ND4J combines the bits of numbers other than 0 and 1. ndops takes them as true."
    for cls in REFERENCES
}


def samples():
    for cls in REFERENCES:
        draw = Draws(cls.op_name)
        yield cls(draw.booleans(2, 3), draw.booleans(3))
        yield cls(*draw.booleans(2, 6))
        yield cls(np.int32([[0], [1]]), np.int32([0, 1]))
        yield differs(cls(np.float32([2, 4]), np.float32([1, 1])))
    draw = Draws("boolean_not")
    for shape in ((2, 3), (4,), ()):
        yield ops.LogicalNot(draw.booleans(*shape))


@pytest.mark.parametrize("cls", REFERENCES)
@pytest.mark.parametrize("values", [[False, True], [0.0, 0.5, -2.0]])
def test_truth_tables(cls, values):
    (result,) = ndops.execute(cls([[x] for x in values], values))
    assert result.dtype == np.asarray(values).dtype
    assert result.tolist() == [[REFERENCES[cls](bool(x), bool(y)) for y in values] for x in values]


def test_logical_not():
    assert math.logical_not([0, 2]).tolist() == [True, False]
