import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, cnn, grad, image, ops
from ndops_runtime.kernels.windows import pooling as engine
from ndops_runtime.kernels.windows.geometry import nd4j_windows, slides_of
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.windows import arranged, pooled

NAN = (
    "A window with a NaN gives NaN, and one of nothing but -inf gives -inf. "
    "ND4J skips NaN, and clamps -inf to the lowest finite value."
)
DIFFERENCES = {
    "maxpool2d": NAN,
    "maxpool3dnew": NAN,
    "max_pool_with_argmax": "The outputs have a position for each window, and the indices tell "
    "where the maxima are. ND4J gives both the shape of the input, only counts upwards for "
    "indices, and ignores the data format; that is right for windows of one element alone. " + NAN,
}


def samples():
    draw = Draws("maxpool2d")
    yield ops.Maxpool2d(draw.distinct(2, 2, 4, 4), 2, stride=2)
    x = draw.distinct(1, 5, 4, 2, dtype=np.float32)
    yield ops.Maxpool2d(x, (3, 2), stride=(2, 1), padding_mode="same", data_format="NHWC")
    yield ops.Maxpool2d(draw.integers(-9, 9, 1, 2, 4, 4), 2, padding=1, dilation=2)

    draw = Draws("maxpool3dnew")
    yield ops.Maxpool3d(draw.distinct(1, 2, 2, 4, 3), 2, stride=(1, 2, 1))
    x = draw.distinct(1, 3, 3, 2, 2, dtype=np.float32)
    yield ops.Maxpool3d(x, (2, 3, 1), stride=2, padding_mode="same", data_format="NDHWC")
    yield ops.Maxpool3d(draw.distinct(2, 1, 2, 3, 3), 2, padding=(1, 0, 0), dilation=(1, 1, 2))

    draw = Draws("max_pool_with_argmax")
    yield ops.MaxPoolWithArgmax(draw.distinct(2, 2, 2, 3), 1)
    yield ops.MaxPoolWithArgmax(draw.distinct(1, 3, 2, 2, dtype=np.float32), 1, dtype=np.int32)
    yield ops.MaxPoolWithArgmax(
        draw.integers(-9, 9, 2, 2, 3, 2), 1, padding_mode="same", data_format="NHWC"
    )
    yield differs(ops.MaxPoolWithArgmax(draw.distinct(1, 2, 4, 4), 2, stride=2))
    yield differs(ops.MaxPoolWithArgmax(draw.distinct(1, 2, 3, 3), 2, padding_mode="same"))

    draw = Draws("avgpool2d")
    yield ops.Avgpool2d(draw.normal(2, 2, 3, 4), 2, stride=2, padding=1)
    x = draw.normal(1, 5, 4, 2, dtype=np.float32)
    yield ops.Avgpool2d(
        x, (3, 2), stride=(2, 1), padding_mode="same", data_format="NHWC", divisor="window"
    )
    yield ops.Avgpool2d(draw.normal(1, 2, 4, 4), 2, padding=1, dilation=2)
    yield ops.Avgpool2d(draw.normal(1, 1, 3, 4), 2, divisor="one")

    draw = Draws("avgpool3dnew")
    yield ops.Avgpool3d(draw.normal(1, 2, 2, 4, 3), 2, stride=(1, 2, 1))
    x = draw.normal(1, 3, 3, 2, 2, dtype=np.float32)
    yield ops.Avgpool3d(x, (2, 3, 1), stride=2, padding_mode="same", data_format="NDHWC")
    yield ops.Avgpool3d(
        draw.normal(2, 1, 2, 3, 3), 2, padding=(1, 0, 0), dilation=(1, 1, 2), divisor="window"
    )

    draw = Draws("pnormpool2d")
    yield ops.Pnormpool2d(draw.distinct(2, 2, 4, 3), 2, stride=(2, 1))
    x = draw.distinct(1, 5, 4, 2, dtype=np.float32)
    yield ops.Pnormpool2d(x, 2, stride=2, padding_mode="same", data_format="NHWC", p=3)
    yield ops.Pnormpool2d(draw.distinct(1, 2, 4, 4), 2, padding=1, dilation=2, p=1)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
@pytest.mark.parametrize("padding_mode", ["valid", "same"])
@pytest.mark.parametrize("dtype", [np.float32, np.int8])
def test_maxima_are_a_plain_loops(data_format, padding_mode, dtype):
    x = Draws("maxima").integers(-99, 0, 2, 3, 7, 6, dtype=dtype)
    options = {
        "stride": (2, 1),
        "padding": 1 if padding_mode == "valid" else 0,
        "dilation": (1, 2),
        "padding_mode": padding_mode,
    }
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
    monkeypatch.setattr(engine, "_BLOCK_BYTES", int(rng.choice([1, 600, 100_000])))
    monkeypatch.setattr(engine, "_TAPS_FOR_A_WINDOW", int(rng.choice([0, 8])))
    monkeypatch.setattr(engine, "_few_windows", engine._few_windows.__wrapped__)
    x = rng.normal(size=(3, 3, *rng.integers(5, 7, rank)))
    padding = padding if mode == "valid" else (0,) * rank
    slides = slides_of(
        nd4j_windows,
        kernel,
        x.shape[2:],
        stride=stride,
        padding=padding,
        dilation=dilation,
        padding_mode=mode,
    )
    options = {"stride": stride, "padding": padding, "dilation": dilation, "padding_mode": mode}

    sums, maxima = engine.pool(x, slides, np.add, 0), engine.max_pool(x, slides)
    counts = engine.coverage(slides)
    assert_allclose(sums, pooled(x, kernel, np.add, 0, **options), atol=1e-12)
    assert_array_equal(maxima, pooled(x, kernel, np.maximum, np.finfo(float).min, **options))
    assert_array_equal(counts, pooled(np.ones_like(x), kernel, np.add, 0, **options)[0, 0])

    grad = rng.normal(size=sums.shape)
    assert np.vdot(engine.sum_pool_gradient(grad, slides), x) == pytest.approx(np.vdot(grad, sums))
    routed = engine.max_pool_gradient(x, grad, slides)
    assert np.vdot(routed, x) == pytest.approx(np.vdot(grad, np.where(counts, maxima, 0)))


# Before 0.7, ml_dtypes warns on comparing a NaN.
WARNS = ml_dtypes.__version__.startswith(("0.5.", "0.6."))
QUIET = [pytest.mark.filterwarnings("ignore:invalid value")] if WARNS else []


@pytest.mark.parametrize(
    "dtype", [np.float32, np.float16, pytest.param(ml_dtypes.bfloat16, marks=QUIET)]
)
def test_nan_and_infinity_are_kept_and_bare_padding_is_finite(dtype):
    x = np.array([[[[1, np.nan, -np.inf, -np.inf]]]], dtype)
    result = cnn.maxpool2d(x, (1, 2), stride=2, padding=(0, 2))
    lowest = float(ml_dtypes.finfo(dtype).min)
    assert_array_equal(result.astype(float).ravel(), [lowest, np.nan, -np.inf, lowest])
    result = cnn.maxpool3d(x[None], (1, 1, 2), stride=2)
    assert_array_equal(result.astype(float).ravel(), [np.nan, -np.inf])
    values, indices = cnn.max_pool_with_argmax(x, (1, 2), stride=2, padding=(0, 2))
    assert_array_equal(values.astype(float).ravel(), [lowest, np.nan, -np.inf, lowest])
    assert_array_equal(indices.ravel(), [-1, 1, 2, -1])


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


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC", "NCDHW", "NDHWC"])
@pytest.mark.parametrize("padding_mode", ["valid", "same"])
def test_every_pooling_is_a_plain_loops(data_format, padding_mode):
    rank = len(data_format) - 2
    x, kernel = Draws("every").normal(2, 3, *(6, 5, 4)[:rank]), (3, 2, 2)[:rank]
    options = {
        "stride": (2, 1, 3)[:rank],
        "padding": 1 if padding_mode == "valid" else 0,
        "dilation": (1, 2, 1)[:rank],
        "padding_mode": padding_mode,
    }

    def assert_gives(name, expected, **more):
        function = getattr(cnn, f"{name}{rank}d")
        result = function(
            arranged(x, data_format), kernel, data_format=data_format, **options, **more
        )
        assert_allclose(result, arranged(expected, data_format), atol=1e-12)

    sums, counts, cubes = (
        pooled(array, kernel, np.add, 0, **options) for array in (x, x**0, abs(x) ** 3)
    )
    assert_gives("maxpool", pooled(x, kernel, np.maximum, -np.inf, **options))
    assert_gives("avgpool", sums / counts)
    assert_gives("avgpool", sums / np.prod(kernel), divisor="window")
    assert_gives("avgpool", sums, divisor="one")
    if rank == 2:
        assert_gives("pnormpool", np.cbrt(cubes), p=3)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
def test_indices_point_at_the_maxima_in_each_flattened_image(data_format):
    x = Draws("argmax").distinct(2, 4, 5, 3)
    config = {
        "kernel_size": (3, 2),
        "stride": 2,
        "padding_mode": "same",
        "data_format": data_format,
    }
    values, indices = cnn.max_pool_with_argmax(x, **config)
    assert_array_equal(values, cnn.maxpool2d(x, **config))
    assert_array_equal([image.ravel()[at] for image, at in zip(x, indices, strict=True)], values)
    with pytest.raises(OpError, match="requires dtype in"):
        cnn.max_pool_with_argmax(x, **config, dtype=np.float32)


def test_norms_neither_overflow_nor_vanish():
    x = np.array([[[[3e30, 4e30, 3e-30, 4e-30, 0, 0, np.inf, 1]]]], np.float32)
    assert_allclose(
        cnn.pnormpool2d(x, (1, 2), stride=2).ravel(), [5e30, 5e-30, 0, np.inf], rtol=1e-6
    )
    with pytest.raises(OpError, match="p >= 1"):
        cnn.pnormpool2d(x, 1, p=0)


@pytest.mark.parametrize("name", ["maxpool2d", "avgpool2d", "pnormpool2d"])
@pytest.mark.parametrize(
    ("huge", "modest"),
    [
        (
            {"kernel_size": 2**31, "padding_mode": "same"},
            {"kernel_size": 8, "padding_mode": "same"},
        ),
        ({"kernel_size": 2**31, "padding": 2**30}, {"kernel_size": 8, "padding": 4}),
        ({"kernel_size": 2**31, "stride": 2**31}, {"kernel_size": 8, "stride": 8}),
        (
            {"kernel_size": 2**31, "stride": 2**30, "padding": 2**31 - 1},
            {"kernel_size": 16, "stride": 8, "padding": 15},
        ),
    ],
)
def test_a_huge_window_costs_no_more_than_one_that_covers_the_image(name, huge, modest):
    x = np.random.default_rng(0).normal(size=(1, 2, 3, 4))
    forward, backward = getattr(cnn, name), getattr(grad, f"{name}_bp")
    expected = forward(x, **modest)
    assert_array_equal(forward(x, **huge), expected)
    assert_array_equal(backward(x, expected, **huge), backward(x, expected, **modest))


def test_a_long_window_does_not_drift():
    x = np.full((1, 1, 1, 20_000), 200.3, np.float32)
    assert_allclose(cnn.avgpool2d(x, x.shape[2:]), 200.3, rtol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: cnn.maxpool2d(x, 1, padding=(2**31, 0)),
        lambda x: cnn.conv2d(x, x, padding=(2**31, 0), stride=2**31),
        lambda x: cnn.deconv2d(x, x, stride=(2**31, 1), padding_mode="same"),
        lambda x: cnn.im2col(x, (2**31, 1), padding_mode="same"),
        lambda x: cnn.upsampling2d(x, (2**31, 1)),
        lambda x: image.resize_bilinear(x, (2**31, 1)),
    ],
)
def test_an_absurdly_long_axis_is_refused(call):
    with pytest.raises(OpError, match="too large"):
        call(np.ones((1, 1, 1, 1), np.float32))
