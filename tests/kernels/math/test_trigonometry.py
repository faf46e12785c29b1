import math as reference

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import math, ops
from tests.support.draws import Draws

DOMAINS = {
    **dict.fromkeys([ops.Sin, ops.Cos, ops.Atan, ops.Sinh, ops.Cosh, ops.Tanh, ops.Asinh], (-3, 3)),
    **dict.fromkeys([ops.Tan, ops.Asin, ops.Acos, ops.Atanh], (-0.9, 0.9)),
    ops.Acosh: (1.2, 4),
}


def samples():
    for cls, domain in DOMAINS.items():
        draw = Draws(cls.op_name)
        yield cls(draw.uniform(*domain, 2, 3))
        yield cls(draw.uniform(*domain, 4, dtype=np.float32))
        yield cls(draw.uniform(*domain))
    draw = Draws("atan2")
    broadcasting = ops.Atan2(draw.distinct(2, 1, 3), draw.distinct(4, 1))
    yield ops.Atan2(*draw.normal(2, 5, dtype=np.float32))
    yield broadcasting  # not first, since the terms of its gradient cancel
    yield ops.Atan2(draw.normal(3), draw.normal())


@pytest.mark.parametrize("cls", DOMAINS)
def test_values_are_the_standard_librarys(cls):
    values = np.linspace(*DOMAINS[cls], 7)
    assert_allclose(
        ndops.execute(cls(values))[0], list(map(getattr(reference, cls.op_name), values))
    )


def test_atan2_of_integers_is_not_truncated():
    assert_allclose(math.atan2(np.int32([1]), np.int32([1])), np.float32([np.pi / 4]), strict=True)


def test_atan2_in_every_quadrant():
    values = [-2.0, 0.0, 0.5]
    expected = [[reference.atan2(y, x) for x in values] for y in values]
    assert_allclose(math.atan2([[y] for y in values], values), expected)
