import numpy as np
from numpy.testing import assert_array_equal

import ndops
from ndops import base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("cast")
    yield ops.Cast(draw.normal(2, 3), np.float64)
    yield ops.Cast(draw.normal(4, dtype=np.float32) * 4, np.int32)
    yield ops.Cast(draw.integers(0, 3, 4), np.float16)
    yield ops.Cast(draw.integers(0, 2, 4), bool)


def test_cast_rounds_toward_zero():
    assert_array_equal(base.cast([2.7, -2.7], "int8"), np.int8([2, -2]), strict=True)


def test_cast_reads_libnd4j_dtype_codes():
    op = ndops.DynamicCustomOp.builder("cast").add_inputs([1.5]).add_integer_arguments(17).build()
    assert ndops.execute(op)[0].dtype.name == "bfloat16"
