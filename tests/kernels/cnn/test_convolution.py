import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate

import ndops
from ndops import OpError, cnn, ops
from ndops_runtime.kernels.windows.convolution import depthwise, forward, gradients
from ndops_runtime.kernels.windows.geometry import counts_of, nd4j_windows, slides_of
from tests.support.draws import Draws
from tests.support.windows import arranged, convolved

KERNEL_SIZE = (
    "A kernel-size slot of 0 or less is read from the weights in their actual format. "
    "ND4J always reads their first axes, and then refuses any other format."
)
FORMATS = 'Weights may be in "OIW" or "OWI", which ND4J offers, but fails on. '
DIFFERENCES = {"conv1d": FORMATS + KERNEL_SIZE, "conv2d": KERNEL_SIZE, "conv3dnew": KERNEL_SIZE}


def samples():
    draw = Draws("conv2d")
    yield ops.Conv2d(draw.normal(2, 2, 4, 5), draw.normal(2, 3, 2, 3), draw.normal(3))
    x, weights = (
        draw.normal(1, 5, 4, 2, dtype=np.float32),
        draw.normal(3, 2, 3, 2, dtype=np.float32),
    )
    yield ops.Conv2d(
        x, weights, stride=2, padding_mode="same", data_format="NHWC", weights_format="OIHW"
    )
    x, weights = draw.normal(1, 2, 4, 4), draw.normal(2, 2, 2, 2)
    yield ops.Conv2d(
        x, weights, draw.normal(1, 2), padding=(1, 0), dilation=(1, 2), weights_format="OHWI"
    )

    draw = Draws("conv1d")
    yield ops.Conv1d(draw.normal(2, 2, 5), draw.normal(2, 2, 3), draw.normal(3), padding=1)
    x, weights = draw.normal(1, 6, 2, dtype=np.float32), draw.normal(3, 2, 3, dtype=np.float32)
    yield ops.Conv1d(
        x, weights, dilation=2, padding_mode="causal", data_format="NWC", weights_format="OIW"
    )
    yield ops.Conv1d(
        draw.normal(2, 3, 7),
        draw.normal(2, 4, 3),
        stride=2,
        padding_mode="same",
        weights_format="OWI",
    )
    x, weights = draw.normal(1, 7, 2, dtype=np.float32), draw.normal(3, 2, 2, dtype=np.float32)
    yield ops.Conv1d(x, weights, stride=2, dilation=2, padding_mode="causal", data_format="NWC")
    yield ops.Conv1d(draw.normal(2, 1, 7), draw.normal(4, 1, 2), stride=3, padding_mode="same")

    draw = Draws("conv3dnew")
    yield ops.Conv3d(draw.normal(1, 2, 3, 2, 3), draw.normal(2, 1, 2, 2, 2), draw.normal(2))
    x, weights = (
        draw.normal(1, 3, 3, 2, 2, dtype=np.float32),
        draw.normal(2, 2, 2, 3, 1, dtype=np.float32),
    )
    yield ops.Conv3d(
        x,
        weights,
        stride=(1, 2, 1),
        padding_mode="same",
        data_format="NDHWC",
        weights_format="OIDHW",
    )
    x, weights = draw.normal(2, 1, 2, 3, 4), draw.normal(2, 2, 2, 2, 1)
    yield ops.Conv3d(x, weights, padding=(1, 0, 0), dilation=(1, 1, 2), weights_format="ODHWI")

    draw = Draws("pointwise_conv2d")
    yield ops.PointwiseConv2d(draw.normal(2, 2, 2, 3), draw.normal(1, 1, 2, 3), draw.normal(3))
    x, weights = (
        draw.normal(1, 2, 3, 4, dtype=np.float32),
        draw.normal(2, 4, 1, 1, dtype=np.float32),
    )
    yield ops.PointwiseConv2d(x, weights, data_format="NHWC", weights_format="OIHW")
    yield ops.PointwiseConv2d(
        draw.normal(1, 3, 2, 2), draw.normal(2, 1, 1, 3), weights_format="OHWI"
    )


def test_result_is_scipys_correlation():
    draw = Draws("correlate")
    x, weights = draw.normal(2, 3, 6, 7), draw.normal(4, 3, 2, 3)
    expected = [[correlate(image, kernel, "valid")[0] for kernel in weights] for image in x]
    assert_allclose(cnn.conv2d(x, weights, weights_format="OIHW"), expected, atol=1e-12)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
@pytest.mark.parametrize("weights_format", ["HWIO", "OIHW", "OHWI"])
@pytest.mark.parametrize("padding_mode", ["valid", "same", "causal"])
def test_options_and_formats(data_format, weights_format, padding_mode):
    draw = Draws("formats")
    x, weights, bias = draw.normal(2, 3, 7, 6), draw.normal(4, 3, 3, 2), draw.normal(4)
    options = {
        "stride": (2, 1),
        "padding": (1, 2) if padding_mode == "valid" else 0,
        "dilation": (1, 3),
        "padding_mode": padding_mode,
    }
    config = cnn.Conv2DConfig(data_format=data_format, weights_format=weights_format, **options)
    result = cnn.conv2d(arranged(x, data_format), arranged(weights, weights_format), bias, **config)
    expected = convolved(x, weights, **options) + bias[:, None, None]
    assert_allclose(result, arranged(expected, data_format), atol=1e-12)


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
@pytest.mark.parametrize("kernel", [(3, 2), (3, 3), (5, 5), (7, 7)])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("spoiled", [None, "x", "weights"])
def test_depthwise_filters_keep_to_their_windows(data_format, kernel, stride, spoiled):
    rng = np.random.default_rng(0)
    x, weights, bias = (rng.normal(size=shape) for shape in [(2, 7, 8, 7), (7, 1, *kernel), 7])
    if spoiled == "x":
        x[0, 5, 3, 0] = x[1, 6, -1, -1] = np.nan
    elif spoiled:
        weights[5, 0, 1, 0] = np.inf
    options = {"stride": (stride, stride), "padding": (kernel[0] // 2, kernel[1] // 2)}
    with np.errstate(invalid="ignore"):
        expected = convolved(x, weights, 7, **options) + bias[:, None, None]
        result = cnn.depthwise_conv2d(
            np.ascontiguousarray(arranged(x, data_format)),
            weights.transpose(2, 3, 0, 1),
            bias,
            data_format=data_format,
            **options,
        )
    if spoiled == "weights":  # whose own channel has NaN where it multiplies the padding
        result.swapaxes(0, data_format.index("C"))[5] = expected[:, 5] = 0
    assert_allclose(result, arranged(expected, data_format), atol=1e-12)


@pytest.mark.parametrize("seed", range(120))
def test_core_in_any_rank_grouping_and_block_size(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rank, groups, depth, filters = rng.integers(
        1, [4, 3, 5, 7] if seed % 5 else [4, 6, 2, 2]
    ).tolist()
    kernel, stride, dilation, padding = (
        tuple(rng.integers(low, high, rank).tolist())
        for low, high in ((1, 4), (1, rng.choice([2, 5])), (1, 3), (0, 4 if rank < 3 else 2))
    )
    mode = ("valid", "same", "causal")[seed % 3]
    x = rng.normal(size=(3, groups * depth, *rng.integers(5, 7, rank)))
    if seed % 2:
        x = np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)
    weights = rng.normal(size=(groups * filters, depth, *kernel))
    limit = int(rng.choice([1, 12, 70, 1000]))
    for module in (depthwise, forward, gradients):
        monkeypatch.setattr(module, "block_windows", lambda *_: limit)
    monkeypatch.setattr(gradients, "_LEAST_CHANNELS", rng.choice([1, 1000]))
    monkeypatch.setattr(forward, "_schedule", forward._schedule.__wrapped__)
    for name in ("_LEAST_DIRECT_WINDOWS", "_LEAST_LARGE"):
        monkeypatch.setattr(forward, name, rng.choice([1, 1000]))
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

    output = forward.convolve(x, weights, slides, groups=groups)
    options = {"stride": stride, "padding": padding, "dilation": dilation, "padding_mode": mode}
    assert_allclose(output, convolved(x, weights, groups, **options), atol=1e-10)

    bias = rng.normal(size=(len(weights), *[1] * rank))
    for channels_last in (False, True):
        biased = forward.convolve(x, weights, slides, bias, groups, channels_last)
        assert_allclose(biased, output + bias, atol=1e-10)

    # Convolution is linear in each operand, so a gradient must be its adjoint.
    grad, other_x, other_weights = np.cos(output), np.sin(3 * x), np.sin(3 * weights)
    grad_x, grad_weights = gradients.gradients(x, weights, grad, slides, groups)
    along_x = forward.convolve(other_x, weights, slides, groups=groups)
    along_weights = forward.convolve(x, other_weights, slides, groups=groups)
    assert np.vdot(grad_x, other_x) == pytest.approx(np.vdot(grad, along_x))
    assert np.vdot(grad_weights, other_weights) == pytest.approx(np.vdot(grad, along_weights))
    assert_allclose(
        gradients.input_gradient(grad, weights, slides, None, groups), grad_x, atol=1e-10
    )
    assert_allclose(gradients.weight_gradient(x, grad, slides, groups), grad_weights, atol=1e-10)


def test_same_centres_windows_that_leave_elements_over():
    x = np.arange(6.0).reshape(1, 1, 1, 6)
    result = cnn.conv2d(x, np.ones((1, 1, 1, 1)), stride=3, padding_mode="same")
    assert_array_equal(result.ravel(), [1, 4])


def test_a_lone_window_may_overhang_by_less_than_a_stride():
    assert cnn.conv2d(np.ones((1, 1, 2, 2)), np.ones((3, 3, 1, 1)), stride=2).item() == 4


def test_free_sizes_stay_free():
    valid, same = (
        nd4j_windows((3, None), stride=2, dilation=1, padding_mode=mode)
        for mode in ("valid", "same")
    )
    assert counts_of(valid, (7, 7)) == (3, None)
    assert counts_of(same, (None, 7)) == (None, 4)


def test_empty_tensors():
    assert cnn.conv2d(np.ones((0, 2, 3, 3)), np.ones((2, 2, 2, 5))).shape == (0, 5, 2, 2)
    assert cnn.conv2d(np.ones((1, 0, 2, 2)), np.ones((2, 2, 0, 1)), [3.0]).item() == 3


def test_slots_hold_the_kernel_size():
    x, weights = np.ones((1, 5, 5, 2)), np.ones((4, 2, 3, 1))
    op = ops.Conv2d(
        x, weights, stride=2, padding_mode="same", data_format="NHWC", weights_format="OIHW"
    )
    assert tuple(op.i_args) == (3, 1, 2, 2, 0, 0, 1, 1, 1, 1, 1)
    builder = ndops.DynamicCustomOp.builder("conv2d").add_inputs(x, weights)
    with pytest.raises(OpError, match="kernel_size"):
        builder.add_integer_arguments(2, *op.i_args[1:]).build()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.ones((2, 4, 4))}, "4 axes"),
        ({"x": np.ones((1, 3, 4, 4))}, "channels of x"),
        ({"bias": np.ones(2)}, "size of bias"),
        ({"bias": np.ones((1, 1, 5))}, "at most 2 axes"),
        ({"stride": 0}, "stride must be at least 1"),
        ({"padding": -1}, "padding must be at least 0"),
        ({"dilation": 2}, "does not fit"),
    ],
)
def test_bad_calls(change, message):
    with pytest.raises(OpError, match=message):
        cnn.conv2d(**{"x": np.ones((1, 2, 4, 4)), "weights": np.ones((3, 3, 2, 5))} | change)


def test_memory_stays_near_that_of_the_operands():
    x, weights = np.ones((4, 16, 56, 56), np.float32), np.ones((5, 5, 16, 16), np.float32)
    tracemalloc.start()
    try:
        output = cnn.conv2d(x, weights, padding_mode="same")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * (x.nbytes + output.nbytes)


@pytest.mark.parametrize("data_format", ["NCW", "NWC"])
@pytest.mark.parametrize("weights_format", ["WIO", "OIW", "OWI"])
@pytest.mark.parametrize("padding_mode", ["valid", "same", "causal"])
def test_conv1d_is_a_plain_loops(data_format, weights_format, padding_mode):
    draw = Draws("sequences")
    x, weights, bias = draw.normal(2, 3, 9), draw.normal(4, 3, 2), draw.normal(4)
    options = {
        "stride": 2,
        "padding": 1 if padding_mode == "valid" else 0,
        "dilation": 3,
        "padding_mode": padding_mode,
    }
    config = cnn.Conv1DConfig(data_format=data_format, weights_format=weights_format, **options)
    result = cnn.conv1d(arranged(x, data_format), arranged(weights, weights_format), bias, **config)
    expected = convolved(x, weights, **options) + bias[:, None]
    assert_allclose(result, arranged(expected, data_format), atol=1e-12)


@pytest.mark.parametrize("data_format", ["NCDHW", "NDHWC"])
@pytest.mark.parametrize("weights_format", ["DHWIO", "OIDHW", "ODHWI"])
@pytest.mark.parametrize("padding_mode", ["valid", "same"])
def test_conv3d_is_a_plain_loops(data_format, weights_format, padding_mode):
    draw = Draws("volumes")
    x, weights = draw.normal(2, 3, 4, 5, 4), draw.normal(4, 3, 2, 3, 1)
    options = {
        "stride": (1, 2, 3),
        "padding": (1, 0, 2) if padding_mode == "valid" else 0,
        "dilation": (2, 1, 1),
        "padding_mode": padding_mode,
    }
    config = cnn.Conv3DConfig(data_format=data_format, weights_format=weights_format, **options)
    result = cnn.conv3d(arranged(x, data_format), arranged(weights, weights_format), **config)
    assert_allclose(result, arranged(convolved(x, weights, **options), data_format), atol=1e-12)


def test_pointwise_is_a_matrix_product_and_refuses_larger_filters():
    draw = Draws("pointwise")
    x, matrix, bias = draw.normal(2, 3, 4, 5), draw.normal(5, 2), draw.normal(2)
    result = cnn.pointwise_conv2d(x, matrix[None, None], bias, data_format="NHWC")
    assert_allclose(result, x @ matrix + bias, atol=1e-12)
    with pytest.raises(OpError, match="height and width of 1"):
        cnn.pointwise_conv2d(x, np.ones((2, 1, 3, 1)))


def assert_kernel_size_is_found(op):
    """The op gives the same with 0 or -1 in the slots of its kernel size."""
    rank = op.arguments["x"].ndim - 2
    for unknown in (0, -1):
        builder = ndops.DynamicCustomOp.builder(op.op_name).add_inputs(*op.inputs)
        again = builder.add_integer_arguments(*[unknown] * rank, *op.i_args[rank:]).build()
        assert tuple(again.i_args) == tuple(op.i_args)
        assert_array_equal(ndops.execute(again)[0], ndops.execute(op)[0])


@pytest.mark.parametrize("op", [op for op in samples() if op.op_name in DIFFERENCES])
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


@pytest.mark.parametrize("shape", [(5, 2, 20, 20), (1, 8, 90, 70)])
def test_large_images_with_a_bias(shape):
    draw = Draws("large images")
    x, weights, bias = draw.normal(*shape), draw.normal(3, shape[1], 3, 3), draw.normal(3)
    expected = [[correlate(image, kernel, "valid")[0] for kernel in weights] for image in x]
    result = cnn.conv2d(x, weights, bias, weights_format="OIHW")
    assert_allclose(result, expected + bias[:, None, None], atol=1e-10)


def test_a_remembered_call_does_not_excuse_one_that_differs():
    x, weights = np.ones((1, 2, 4, 4)), np.ones((3, 3, 2, 5))
    assert cnn.conv2d(x, weights, np.ones(5)).shape == (1, 5, 2, 2)
    assert cnn.conv2d(x, weights, np.ones(5), padding=1).shape == (1, 5, 4, 4)
    for _ in range(2):
        with pytest.raises(OpError, match="the size of bias"):
            cnn.conv2d(x, weights, np.ones(1))
