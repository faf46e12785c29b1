import math as reference

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import math, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws

CLASSES = [ops.Exp, ops.Log, ops.Expm1, ops.Log1p]


def samples():
    for cls in CLASSES:
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 3))
        yield cls(draw.positive(4, dtype=np.float32))
        yield cls(draw.positive())
    draw = Draws("log_x")
    yield ops.LogBase(draw.positive(2, 3), 2.0)
    yield ops.LogBase(draw.positive(4, dtype=np.float32), 10.0)
    yield ops.LogBase(draw.positive(), 0.5)


@pytest.mark.parametrize("cls", CLASSES)
def test_values_are_the_standard_librarys(cls):
    values = [1e-20, 0.25, 1.0, 30.0]
    assert_allclose(
        ndops.execute(cls(values))[0], list(map(getattr(reference, cls.function_name), values))
    )


def test_log_base():
    assert_allclose(math.log_base([0.01, 1000.0], 10), [-2, 3])
    check_gradient(ops.LogBase([0.5, 3.0], 2.5), wrt=["x", "base"])
