import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, math, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws


def samples():
    draw = Draws("clipbyvalue")
    yield ops.ClipByValue(draw.distinct(2, 4), -0.5, 0.25)
    yield ops.ClipByValue(draw.distinct(5, dtype=np.float32), 0.0, 9.0)
    yield ops.ClipByValue(np.array(3.0), -1.0, 1.0)
    for cls, limit in ((ops.ClipByNorm, 1.5), (ops.ClipByAvgNorm, 0.5)):
        draw = Draws(cls.op_name)
        yield cls(draw.normal(4, 3), limit, axis=1)
        yield cls(draw.normal(2, 3, dtype=np.float32), limit / 4)
        yield cls(draw.normal(2, 3, 2), limit, axis=(0, 2))
        yield cls(draw.normal(3), 20.0)
    draw = Draws("clip_by_global_norm")
    yield ops.ClipByGlobalNorm([draw.normal(2, 3), draw.normal(4)], 1.0)
    yield ops.ClipByGlobalNorm([draw.normal(3, dtype=np.float32)], 0.5)
    yield ops.ClipByGlobalNorm([draw.normal(2), draw.normal(), draw.normal(1, 2)], 20.0)


def test_clip_by_value():
    assert_allclose(math.clip_by_value([-np.inf, 0.5, 7, np.nan], 0, 1), [0, 0.5, 1, np.nan])
    assert math.clip_by_value(np.float16([-1, 2]), 0, 1e9).tolist() == [0, 2]
    with pytest.raises(OpError, match="from low 2"):
        math.clip_by_value([1.0], 2, 1)
    check_gradient(ops.ClipByValue([-2.0, 0.5, 3.0], 0.0, 1.0), wrt=["x", "low", "high"])


def test_integers_take_bounds_beyond_their_dtype():
    assert math.clip_by_value(np.uint8([0, 3, 255]), 1.0, np.inf).tolist() == [1, 3, 255]
    assert math.clip_by_value(np.uint8([0, 3, 255]), -9.5, 2).tolist() == [0, 2, 2]


def test_only_slices_above_the_limit_are_scaled():
    x = [[6.0, 8.0], [0.3, 0.4], [0.0, 0.0]]
    expected = [[3, 4], [0.3, 0.4], [0, 0]]
    assert_allclose(math.clip_by_norm(x, 5, axis=-1), expected)
    assert_allclose(math.clip_by_avg_norm(x, 2.5, axis=-1), expected)


def test_norms_of_huge_gradients_do_not_overflow():
    x = np.float32([3e30, 4e30])
    assert_allclose(math.clip_by_norm(x, 5), [3, 4], rtol=1e-6)
    first, second, norm = math.clip_by_global_norm([x[:1], x[1:]], 5)
    assert_allclose([*first, *second, norm], [3, 4, 5e30], rtol=1e-6)
