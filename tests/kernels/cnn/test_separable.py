import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, cnn, ops
from tests.kernels.cnn.test_convolution import KERNEL_SIZE, assert_kernel_size_is_found
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.windows import (
    arranged,
    convolved,
)

CAUSAL = 'The mode "causal" pads the start; ND4J gives its sizes, but pads by `padding`.'
DIFFERENCES = {
    "depthwise_conv2d": f"{CAUSAL} {KERNEL_SIZE}",
    "sconv2d": f"Images with one channel get the pointwise step too, which ND4J skips. {CAUSAL}",
}


def samples():
    draw = Draws("depthwise_conv2d")
    yield ops.DepthwiseConv2d(draw.normal(2, 2, 3, 4), draw.normal(2, 3, 2, 2), draw.normal(4))
    x, weights = (
        draw.normal(1, 4, 3, 2, dtype=np.float32),
        draw.normal(3, 2, 3, 2, dtype=np.float32),
    )
    yield ops.DepthwiseConv2d(
        x, weights, stride=2, padding_mode="same", data_format="NHWC", weights_format="OIHW"
    )
    x, weights = draw.normal(1, 3, 3, 4), draw.normal(1, 2, 2, 3)
    yield ops.DepthwiseConv2d(x, weights, padding=(1, 0), dilation=(1, 2), weights_format="OHWI")
    yield differs(
        ops.DepthwiseConv2d(draw.normal(1, 2, 2, 3), draw.normal(2, 2, 2, 1), padding_mode="causal")
    )

    draw = Draws("sconv2d")
    yield ops.SeparableConv2d(
        draw.normal(2, 2, 3, 4), draw.normal(2, 3, 2, 2), draw.normal(1, 1, 4, 3), draw.normal(3)
    )
    x, depth, point = (
        draw.normal(*shape, dtype=np.float32)
        for shape in ((1, 4, 3, 2), (2, 2, 3, 2), (3, 4, 1, 1))
    )
    yield ops.SeparableConv2d(
        x, depth, point, stride=2, padding_mode="same", data_format="NHWC", weights_format="OIHW"
    )
    x, depth = draw.normal(1, 3, 3, 4), draw.normal(1, 2, 2, 3)
    yield ops.SeparableConv2d(
        x, depth, bias=draw.normal(3), padding=(1, 0), dilation=(1, 2), weights_format="OHWI"
    )
    yield ops.SeparableConv2d(draw.normal(1, 2, 3, 3), draw.normal(2, 2, 2, 1))
    x, depth, point = draw.normal(1, 1, 3, 3), draw.normal(2, 2, 1, 2), draw.normal(1, 1, 2, 2)
    yield differs(ops.SeparableConv2d(x, depth, point))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
@pytest.mark.parametrize("weights_format", ["HWIO", "OIHW", "OHWI"])
@pytest.mark.parametrize("padding_mode", ["valid", "same", "causal"])
def test_each_channel_has_its_own_filters(channels, data_format, weights_format, padding_mode):
    draw = Draws("formats")
    x, depth = draw.normal(2, channels, 5, 6), draw.normal(2, channels, 3, 2)
    point, bias = draw.normal(4, 2 * channels, 1, 1), draw.normal(4)
    options = {
        "stride": (2, 1),
        "padding": (1, 2) if padding_mode == "valid" else 0,
        "dilation": (1, 3),
        "padding_mode": padding_mode,
    }
    filtered = np.hstack(
        [convolved(x[:, [at]], depth[:, [at]], **options) for at in range(channels)]
    )
    mixed = convolved(filtered, point) + bias[:, None, None]

    config = cnn.Conv2DConfig(data_format=data_format, weights_format=weights_format, **options)
    x, depth, point = (
        arranged(x, data_format),
        arranged(depth, weights_format),
        arranged(point, weights_format),
    )
    assert_allclose(
        cnn.depthwise_conv2d(x, depth, **config), arranged(filtered, data_format), atol=1e-12
    )
    assert_allclose(
        cnn.separable_conv2d(x, depth, **config), arranged(filtered, data_format), atol=1e-12
    )
    assert_allclose(
        cnn.separable_conv2d(x, depth, point, bias, **config),
        arranged(mixed, data_format),
        atol=1e-12,
    )


@pytest.mark.parametrize("op", list(samples()))
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


@pytest.mark.parametrize(("shape", "name"), [((1, 1, 2, 2), "point_weights"), ((1, 2), "bias")])
def test_a_third_input_is_told_by_its_rank(shape, name):
    builder = ndops.DynamicCustomOp.builder("sconv2d").add_integer_arguments(
        2, 2, 1, 1, 0, 0, 1, 1, 0
    )
    op = builder.add_inputs(np.ones((1, 2, 3, 3)), np.ones((2, 2, 2, 1)), np.ones(shape)).build()
    assert op.arguments[name].shape == shape


def test_float16_does_not_overflow_between_the_two_convolutions():
    large, small = np.full((1, 1, 1, 1), 512, np.float16), np.full((1, 1, 1, 1), 1 / 64, np.float16)
    assert cnn.separable_conv2d(large, large, small).item() == 4096
    grads = ndops.grad.separable_conv2d_bp(large, small, large, small)
    assert grads.grad_point_weights.item() == 4096


def test_empty_tensors():
    assert cnn.depthwise_conv2d(np.ones((0, 2, 3, 3)), np.ones((2, 2, 2, 3))).shape == (0, 6, 2, 2)
    assert cnn.depthwise_conv2d(np.ones((1, 0, 3, 3)), np.ones((2, 2, 0, 3))).shape == (1, 0, 2, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.ones((1, 3, 3, 3))}, "channels of x"),
        ({"bias": np.ones(2)}, "size of bias"),
        ({"point_weights": np.ones((1, 1, 2, 1))}, "inputs of weights"),
        ({"point_weights": np.ones((2, 2, 6, 1))}, "height and width of 1"),
    ],
)
def test_bad_calls(change, message):
    with pytest.raises(OpError, match=message):
        cnn.separable_conv2d(
            **{"x": np.ones((1, 2, 3, 3)), "depth_weights": np.ones((2, 2, 2, 3))} | change
        )
