import operator

import numpy as np
import pytest

import ndops
from ndops import math, ops
from tests.support.draws import Draws

REFERENCES = {
    ops.Equals: operator.eq,
    ops.NotEquals: operator.ne,
    ops.Less: operator.lt,
    ops.LessEqual: operator.le,
    ops.Greater: operator.gt,
    ops.GreaterEqual: operator.ge,
}


def samples():
    for cls in REFERENCES:
        draw = Draws(cls.op_name)
        yield cls(draw.normal(2, 3).round(), draw.normal(3).round())
        yield cls(draw.normal(4, dtype=np.float32), draw.normal(dtype=np.float32))
        yield cls(draw.integers(0, 3, 3, 1), draw.integers(0, 3, 1, 3))
    for cls in (ops.Maximum, ops.Minimum):
        draw = Draws(cls.op_name)
        yield cls(draw.normal(2, 3), draw.normal(3))
        yield cls(draw.normal(4, dtype=np.float32), draw.normal(dtype=np.float32))
        yield cls(draw.integers(0, 9, 3, 1), draw.integers(0, 9, 1, 3))


@pytest.mark.parametrize("cls", REFERENCES)
def test_comparisons_are_pythons(cls):
    values = [-1.0, 2.0, float("nan")]
    (result,) = ndops.execute(cls([[x] for x in values], values))
    assert result.tolist() == [[REFERENCES[cls](x, y) for y in values] for x in values]


@pytest.mark.parametrize(("function", "reference"), [(math.maximum, max), (math.minimum, min)])
def test_extremes_are_pythons(function, reference):
    values = [-1.0, 2.0, 0.5]
    result = function([[x] for x in values], values)
    assert result.tolist() == [[reference(x, y) for y in values] for x in values]
