import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import math, ops
from tests.support.draws import Draws

POWERS = {ops.Sqrt: 0.5, ops.Square: 2, ops.Cube: 3, ops.Reciprocal: -1, ops.Rsqrt: -0.5}


def samples():
    for cls in POWERS:
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 3))
        yield cls(draw.positive(4, dtype=np.float32))
        yield cls(draw.positive())
    for cls in (ops.Square, ops.Cube, ops.Reciprocal):
        yield cls(np.int32([-3, -1, 1, 2]))


@pytest.mark.parametrize("cls", POWERS)
def test_values_are_pythons_powers(cls):
    values = [0.25, 1.0, 30.0]
    assert_allclose(ndops.execute(cls(values))[0], [x ** POWERS[cls] for x in values])


def test_only_roots_turn_integers_into_floats():
    x = np.int16([1, 4])
    assert (math.cube(x).dtype, math.sqrt(x).dtype) == (np.int16, np.float32)
    assert math.reciprocal(x).tolist() == [1, 0]
