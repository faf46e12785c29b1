import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import OpError, base, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "min_max_datatype": "The smallest int64 is -2**63. ND4J gives 1.",
    "bitcast": "An empty tensor gains or loses its last axis like any other. ND4J keeps its shape.",
}


def samples():
    draw = Draws("cast")
    yield ops.Cast(draw.normal(2, 3), np.float64)
    yield ops.Cast(draw.normal(4, dtype=np.float32) * 4, np.int32)
    yield ops.Cast(draw.integers(0, 3, 4), np.float16)
    yield ops.Cast(draw.integers(0, 2, 4), bool)
    draw = Draws("bitcast")
    yield ops.Bitcast(draw.normal(2, 3), np.int16)
    yield ops.Bitcast(draw.normal(3, dtype=np.float32), np.int32)
    yield ops.Bitcast(draw.integers(0, 9, 3, 2), np.int64)
    yield ops.DtypeLimit(np.int32, "min")
    yield ops.DtypeLimit(np.float32, "max")
    yield ops.DtypeLimit(np.float16, "min")
    yield ops.DtypeLimit(np.uint8, "max")
    yield ops.DtypeLimit(np.bool_, "max")
    yield differs(ops.DtypeLimit(np.int64, "min"))


def test_cast_rounds_toward_zero():
    assert_array_equal(base.cast([2.7, -2.7], "int8"), np.int8([2, -2]), strict=True)


def test_cast_reads_libnd4j_dtype_codes():
    op = ndops.DynamicCustomOp.builder("cast").add_inputs([1.5]).add_integer_arguments(17).build()
    assert ndops.execute(op)[0].dtype.name == "bfloat16"


@pytest.mark.parametrize(
    ("dtype", "shape"), [(np.uint8, (3, 2, 4)), (np.int32, (3, 2)), (np.float64, (3,))]
)
def test_bitcast_keeps_the_bytes(dtype, shape):
    x = Draws("bytes").normal(2, 3, dtype=np.float32).T
    result = base.bitcast(x, dtype)
    assert (result.shape, result.dtype, result.tobytes()) == (shape, dtype, x.tobytes())


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        (np.bool_, False, True),
        (np.int64, -(2**63), 2**63 - 1),
        (np.uint16, 0, 65535),
        (np.float16, 2**-14, 65504),
        (ml_dtypes.bfloat16, 2**-126, 255 * 2**120),
    ],
)
def test_dtype_limit(dtype, low, high):
    assert [base.dtype_limit(dtype, limit).item() for limit in ("min", "max")] == [low, high]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.bitcast(np.float32([1, 2, 3]), np.int64), "must have size 2"),
        (lambda: base.bitcast(["a"], np.int32), "numbers or booleans"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
