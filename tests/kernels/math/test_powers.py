import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import ops
from tests.support.draws import Draws

POWERS = {ops.Sqrt: 0.5, ops.Square: 2}


def samples():
    for cls in POWERS:
        draw = Draws(cls.op_name)
        yield cls(draw.positive(2, 3))
        yield cls(draw.positive(4, dtype=np.float32))
        yield cls(draw.positive())


@pytest.mark.parametrize("cls", POWERS)
def test_values_are_pythons_powers(cls):
    values = [0.25, 1.0, 30.0]
    assert_allclose(ndops.execute(cls(values))[0], [x ** POWERS[cls] for x in values])
