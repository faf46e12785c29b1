import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import convolve

from ndops import OpError, cnn, ops
from tests.kernels.cnn.test_convolution import KERNEL_SIZE, assert_kernel_size_is_found
from tests.support.draws import Draws
from tests.support.windows import (
    arranged,
    deconvolved,
)

DIFFERENCES = dict.fromkeys(["deconv2d", "deconv3d"], KERNEL_SIZE)


def samples():
    draw = Draws("deconv2d")
    yield ops.Deconv2d(draw.normal(2, 2, 2, 3), draw.normal(2, 2, 3, 2), draw.normal(3))
    x, weights = (
        draw.normal(1, 2, 3, 2, dtype=np.float32),
        draw.normal(2, 3, 4, 1, dtype=np.float32),
    )
    yield ops.Deconv2d(
        x, weights, stride=(2, 3), padding_mode="same", data_format="NHWC", weights_format="IOHW"
    )
    x, weights = draw.normal(1, 2, 3, 2), draw.normal(2, 3, 2, 1)
    yield ops.Deconv2d(x, weights, stride=2, padding=(1, 0), dilation=(1, 2), weights_format="IHWO")

    draw = Draws("deconv3d")
    yield ops.Deconv3d(draw.normal(1, 2, 2, 1, 2), draw.normal(2, 2, 1, 3, 2), draw.normal(3))
    x, weights = (
        draw.normal(1, 2, 2, 1, 2, dtype=np.float32),
        draw.normal(2, 2, 3, 2, 1, dtype=np.float32),
    )
    yield ops.Deconv3d(
        x,
        weights,
        stride=(1, 2, 2),
        padding_mode="same",
        data_format="NDHWC",
        weights_format="IODHW",
    )
    x, weights = draw.normal(2, 2, 3, 1, 2), draw.normal(2, 2, 2, 2, 1)
    yield ops.Deconv3d(x, weights, padding=(1, 0, 0), dilation=(1, 1, 2), weights_format="IDHWO")


def test_result_is_scipys_full_convolution():
    draw = Draws("full")
    x, weights = draw.normal(4, 5), draw.normal(2, 3)
    assert_allclose(
        cnn.deconv2d(x[None, None], weights[..., None, None])[0, 0], convolve(x, weights)
    )


@pytest.mark.parametrize("spatial", ["HW", "DHW"])
@pytest.mark.parametrize("data_format", ["NC{}", "N{}C"])
@pytest.mark.parametrize("weights_format", ["{}OI", "IO{}", "I{}O"])
@pytest.mark.parametrize(("padding_mode", "sizes"), [("valid", (5, 6, 4)), ("same", (6, 4, 6))])
def test_options_and_formats(spatial, data_format, weights_format, padding_mode, sizes):
    draw, rank = Draws("formats"), len(spatial)
    data_format, weights_format = data_format.format(spatial), weights_format.format(spatial)
    x, weights = draw.normal(2, 3, *(3, 4, 2)[:rank]), draw.normal(4, 3, *(3, 2, 1)[:rank])
    options = {
        "stride": (2, 1, 3)[:rank],
        "padding": (1, 0, 0)[:rank] if padding_mode == "valid" else 0,
        "dilation": (1, 2, 1)[:rank],
        "padding_mode": padding_mode,
    }
    bias = draw.normal(4)
    expected = deconvolved(x, weights, sizes[:rank], **options) + bias.reshape(4, *[1] * rank)
    result = getattr(cnn, f"deconv{rank}d")(
        arranged(x, data_format),
        arranged(weights, weights_format),
        bias,
        data_format=data_format,
        weights_format=weights_format,
        **options,
    )
    assert_allclose(result, arranged(expected, data_format), atol=1e-12)


@pytest.mark.parametrize("op", list(samples()))
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


def test_an_empty_batch():
    assert cnn.deconv2d(np.ones((0, 2, 3, 3)), np.ones((2, 2, 5, 2))).shape == (0, 5, 4, 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": np.ones((1, 5, 2, 2))}, "channels of x"),
        ({"bias": np.ones(2)}, "size of bias"),
        ({"padding": 2}, "leaves nothing"),
        ({"stride": 0}, "at least 1"),
    ],
)
def test_bad_calls(change, message):
    with pytest.raises(OpError, match=message):
        cnn.deconv2d(**{"x": np.ones((1, 2, 2, 2)), "weights": np.ones((3, 3, 5, 2))} | change)
