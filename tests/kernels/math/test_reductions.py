import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import math, ops
from tests.support.draws import Draws


def samples():
    for cls in (ops.ReduceSum, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin, ops.ReduceProd):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3, 2), (0, -1))
        yield cls(draw.distinct(2, 3, dtype=np.float32), 1, keepdims=True)
        yield cls(draw.distinct(4))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (math.reduce_sum, np.sum),
        (math.reduce_mean, np.mean),
        (math.reduce_max, np.max),
        (math.reduce_min, np.min),
        (math.reduce_prod, np.prod),
    ],
)
def test_reductions_are_numpys(function, reference, axis, keepdims):
    x = Draws("reduced").normal(2, 3, 4)
    assert_allclose(
        function(x, axis, keepdims=keepdims), reference(x, axis, keepdims=keepdims), strict=True
    )


def test_dtypes_are_nd4js():
    assert math.reduce_sum(np.int8([1, 2])).dtype == np.int8
    assert math.reduce_mean(np.int32([1, 2])).dtype == np.float32


def test_float16_sums_do_not_stall():
    assert math.reduce_sum(np.ones((5000, 2), np.float16), 0).tolist() == [5000, 5000]


def test_reductions_of_nothing():
    nothing = np.zeros((0, 2))
    assert math.reduce_sum(nothing, 0).tolist() == [0, 0]
    assert math.reduce_max(nothing, 0).tolist() == [-np.inf, -np.inf]
    with np.errstate(invalid="ignore"):
        assert np.isnan(math.reduce_mean(nothing))
