import math as reference

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import ops
from tests.support.draws import Draws

CLASSES = [ops.Tanh]


def samples():
    for cls in CLASSES:
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 3))
        yield cls(draw.positive(4, dtype=np.float32))
        yield cls(draw.positive())


@pytest.mark.parametrize("cls", CLASSES)
def test_values_are_the_standard_librarys(cls):
    values = [0.25, 1.0, 30.0]
    assert_allclose(
        ndops.execute(cls(values))[0], list(map(getattr(reference, cls.op_name), values))
    )
