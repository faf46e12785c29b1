import numpy as np
from numpy.testing import assert_array_equal

from ndops import legacy, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("add_scalar")
    yield ops.AddScalar(draw.normal(2, 3), 1.5)
    yield ops.AddScalar(draw.normal(3, dtype=np.float32), np.float32(-2))
    yield ops.AddScalar(draw.integers(0, 9, 4), 3)


def test_add_scalar_keeps_the_dtype_unless_a_fraction_would_be_lost():
    assert_array_equal(legacy.add_scalar(np.float32([1]), 0.5), np.float32([1.5]), strict=True)
    assert_array_equal(legacy.add_scalar(np.int32([1]), 2.0), np.int32([3]), strict=True)
    assert legacy.add_scalar(np.int32([1]), 0.5).tolist() == [1.5]
