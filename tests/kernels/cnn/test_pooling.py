import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, cnn, ops
from ndops_runtime.kernels.cnn import pools
from ndops_runtime.kernels.cnn.windows import Window
from tests.support.draws import Draws
from tests.support.windows import arranged, pooled


def samples():
    draw = Draws("maxpool2d")
    yield ops.Maxpool2d(draw.distinct(2, 2, 4, 4), 2, stride=2)
    x = draw.distinct(1, 5, 4, 2, dtype=np.float32)
    yield ops.Maxpool2d(x, (3, 2), stride=(2, 1), padding_mode="same", data_format="NHWC")
    yield ops.Maxpool2d(draw.integers(-9, 9, 1, 2, 4, 4), 2, padding=1, dilation=2)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
@pytest.mark.parametrize("padding_mode", ["valid", "same"])
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_maxima_are_a_plain_loops(data_format, padding_mode, dtype):
    x = Draws("maxima").integers(-99, 0, 2, 3, 7, 6, dtype=dtype)
    options = {"stride": (2, 1), "padding": 1, "dilation": (1, 2), "padding_mode": padding_mode}
    config = cnn.Pooling2DConfig(kernel_size=(3, 2), data_format=data_format, **options)
    expected = arranged(pooled(x, (3, 2), np.maximum, -128, **options), data_format)
    assert_array_equal(cnn.maxpool2d(arranged(x, data_format), **config), expected, strict=True)


@pytest.mark.parametrize("seed", range(40))
def test_core_in_any_rank_and_block_size(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rank, mode = seed % 3 + 1, ("valid", "same")[seed % 2]
    kernel, stride, dilation, padding = (
        tuple(rng.integers(low, high, rank).tolist())
        for low, high in ((1, 4), (1, 4), (1, 3), (0, 3))
    )
    monkeypatch.setattr(pools, "_BLOCK_BYTES", int(rng.choice([1, 600, 100_000])))
    x = rng.normal(size=(3, 3, *rng.integers(5, 7, rank)))
    slides = Window(kernel, stride, padding, dilation, mode).over(x.shape[2:])
    options = {"stride": stride, "padding": padding, "dilation": dilation, "padding_mode": mode}

    sums, maxima = pools.pool(x, slides, np.add, 0), pools.max_pool(x, slides)
    counts = pools.coverage(slides)
    assert_allclose(sums, pooled(x, kernel, np.add, 0, **options), atol=1e-12)
    assert_array_equal(maxima, pooled(x, kernel, np.maximum, np.finfo(float).min, **options))
    assert_array_equal(counts, pooled(np.ones_like(x), kernel, np.add, 0, **options)[0, 0])

    grad = rng.normal(size=sums.shape)
    assert np.vdot(pools.spread(grad, slides), x) == pytest.approx(np.vdot(grad, sums))
    routed = pools.max_pool_gradient(x, grad, slides)
    assert np.vdot(routed, x) == pytest.approx(np.vdot(grad, np.where(counts, maxima, 0)))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_nan_and_infinity_are_kept_and_bare_padding_is_finite(dtype):
    x = np.array([[[[1, np.nan, -np.inf, -np.inf]]]], dtype)
    result = cnn.maxpool2d(x, (1, 2), stride=2, padding=(0, 2))
    lowest = float(ml_dtypes.finfo(dtype).min)
    assert_array_equal(result.astype(float).ravel(), [lowest, np.nan, -np.inf, lowest])


def test_all_slots_are_written():
    op = ops.Maxpool2d(np.ones((1, 4, 4, 1)), (3, 2), stride=2, data_format="NHWC")
    assert tuple(op.i_args) == (3, 2, 2, 2, 0, 0, 1, 1, 0, 0, 1)


@pytest.mark.parametrize(
    ("shape", "kernel_size", "message"),
    [((4, 4), 2, "4 axes"), ((1, 1, 4, 4), 0, "at least 1"), ((1, 1, 4, 4), 5, "does not fit")],
)
def test_bad_calls(shape, kernel_size, message):
    with pytest.raises(OpError, match=message):
        cnn.maxpool2d(np.ones(shape), kernel_size)
