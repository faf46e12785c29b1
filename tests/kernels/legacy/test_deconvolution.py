import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, legacy, ops
from tests.kernels.cnn.test_convolution import KERNEL_SIZE, assert_kernel_size_is_found
from tests.support.draws import Draws
from tests.support.windows import (
    arranged,
    deconvolved,
    windows,
)

DIFFERENCES = {
    "deconv2d_tf": "The result may have any shape that the convolution takes to that of the input, "
    "as in TensorFlow. ND4J takes only the shape that `deconv2d` would give. " + KERNEL_SIZE
}
ND4J_CANNOT_RUN = {"deconv3d_tf": "ND4J has a Java class for it, but no native op."}


def samples():
    draw = Draws("deconv2d_tf")
    yield ops.Deconv2dTf((2, 2, 3, 4), draw.normal(2, 2, 2, 3), draw.normal(2, 3, 2, 3))
    weights, x = (
        draw.normal(3, 2, 3, 2, dtype=np.float32),
        draw.normal(1, 2, 2, 3, dtype=np.float32),
    )
    yield ops.Deconv2dTf(
        (1, 4, 4, 2),
        weights,
        x,
        stride=2,
        padding_mode="same",
        data_format="NHWC",
        weights_format="OIHW",
    )
    weights, x = draw.normal(2, 2, 2, 1), draw.normal(1, 2, 4, 2)
    yield ops.Deconv2dTf(
        (1, 1, 3, 4), weights, x, padding=(1, 0), dilation=(1, 2), weights_format="OHWI"
    )

    draw = Draws("deconv3d_tf")
    yield ops.Deconv3dTf((1, 2, 3, 2, 3), draw.normal(2, 1, 2, 2, 2), draw.normal(1, 2, 2, 2, 2))
    weights, x = (
        draw.normal(2, 3, 1, 2, 2, dtype=np.float32),
        draw.normal(1, 2, 2, 1, 2, dtype=np.float32),
    )
    yield ops.Deconv3dTf(
        (1, 3, 3, 2, 2), weights, x, stride=2, padding_mode="same", data_format="NDHWC"
    )
    weights, x = draw.normal(2, 1, 2, 1, 2), draw.normal(2, 2, 3, 1, 1)
    yield ops.Deconv3dTf(
        (2, 1, 2, 1, 3), weights, x, padding=(1, 0, 0), dilation=(1, 1, 2), weights_format="OIDHW"
    )


@pytest.mark.parametrize("sizes", [(5, 6), (6, 5), (5, 4, 6)])
@pytest.mark.parametrize("padding_mode", ["valid", "same"])
def test_any_size_that_the_convolution_maps_to_the_input(sizes, padding_mode):
    draw, rank = Draws("sizes"), len(sizes)
    options = {"stride": 2, "padding_mode": padding_mode}
    weights = draw.normal(4, 3, *[3] * rank)
    x = draw.normal(2, 4, *windows(sizes, 3, **options)[0])
    function = getattr(legacy, f"deconv{rank}d_tf")
    result = function((2, 3, *sizes), arranged(weights, "DHWIO"[3 - rank :]), x, **options)
    assert_allclose(result, deconvolved(x, weights.swapaxes(0, 1), sizes, **options), atol=1e-12)


@pytest.mark.parametrize("op", list(samples()))
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


def test_a_shape_that_does_not_fit():
    with pytest.raises(OpError, match="must have shape"):
        legacy.deconv2d_tf((1, 1, 9, 9), np.ones((2, 2, 1, 1)), np.ones((1, 1, 2, 2)))
