import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import math, ops
from tests.support.derivatives import gradient
from tests.support.draws import Draws

REFERENCES = {
    math.reduce_norm1: np.sum,
    math.reduce_norm2: np.linalg.vector_norm,
    math.reduce_norm_max: np.max,
    math.reduce_sqnorm: lambda x, **options: np.sum(x * x, **options),
    math.reduce_abs_mean: np.mean,
    math.reduce_abs_min: np.min,
}


def samples():
    for cls in (
        ops.ReduceNorm1,
        ops.ReduceNorm2,
        ops.ReduceNormMax,
        ops.ReduceSqnorm,
        ops.ReduceAbsMean,
        ops.ReduceAbsMin,
    ):
        draw = Draws(cls.op_name)
        yield cls(draw.normal(2, 3, 2), (0, -1))
        yield cls(draw.normal(2, 3, dtype=np.float32), 1, keepdims=True)
        yield cls(draw.normal(4))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("function", REFERENCES)
def test_norms_are_numpys(function, axis, keepdims):
    x = Draws("measured").normal(2, 3, 4)
    expected = REFERENCES[function](abs(x), axis=axis, keepdims=keepdims)
    assert_allclose(function(x, axis, keepdims=keepdims), expected, strict=True)


def test_float16_squares_do_not_overflow():
    assert math.reduce_norm2(np.float16([3000, 4000])) == 5000


@pytest.mark.parametrize("function", [math.reduce_norm1, math.reduce_norm2, math.reduce_norm_max])
def test_norms_of_nothing_and_of_a_scalar(function):
    assert function(np.zeros((0, 2)), 0).tolist() == [0, 0]
    assert_array_equal(function(np.int32(-3)), np.float64(3), strict=True)


@pytest.mark.parametrize("scale", [1e20, 1e-25, 1e200, 1e-200])
def test_no_square_leaves_the_range(scale):
    dtype = np.float32 if 1e-30 < scale < 1e30 else np.float64
    if dtype is np.float64 and np.finfo(np.longdouble).maxexp <= 1024:
        pytest.skip("no float is wider")
    x = np.array([5 * scale, -12 * scale], dtype)
    assert_allclose(math.reduce_norm2(x), 13 * scale, rtol=1e-6)
    assert_allclose(math.reduce_stdev(x), 8.5 * scale, rtol=1e-6)
    assert_allclose(math.cosine_similarity(x, x[::-1]), -120 / 169, rtol=1e-6)
    assert_allclose(math.clip_by_norm(x, scale), x / 13, rtol=1e-6)
    assert_allclose(gradient(math.reduce_norm2, x), [5 / 13, -12 / 13], rtol=1e-6)
