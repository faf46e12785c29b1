import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, cnn, grad, ops
from tests.kernels.cnn.test_pooling import samples as forward_samples
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.windows import assert_is_gradient, backward_of

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["avgpool2d_bp", "maxpool3dnew_bp"],
    "They take a grad_output that is long on another axis than x, which costs the product of both.",
)

NAN = "A window's first NaN gets its gradient, as it gives its maximum. ND4J skips NaN."
DIFFERENCES = {
    "maxpool2d_bp": NAN,
    "maxpool3dnew_bp": NAN,
    "pnormpool2d_bp": 'In the mode "same", the windows are those of the forward op; ND4J does not '
    "centre them. A window of zeros passes on no gradient, where ND4J gives NaN.",
}
BACKWARD = {
    "maxpool3dnew": ops.Maxpool3dBp,
    "avgpool2d": ops.Avgpool2dBp,
    "avgpool3dnew": ops.Avgpool3dBp,
    "pnormpool2d": ops.Pnormpool2dBp,
}


def samples():
    draw = Draws("maxpool2d_bp")
    yield ops.Maxpool2dBp(draw.distinct(2, 2, 4, 4), draw.normal(2, 2, 2, 2), 2, stride=2)
    x, grad_output = (
        draw.distinct(1, 5, 4, 2, dtype=np.float32),
        draw.normal(1, 3, 4, 2, dtype=np.float32),
    )
    yield ops.Maxpool2dBp(
        x, grad_output, (3, 2), stride=(2, 1), padding_mode="same", data_format="NHWC"
    )
    yield ops.Maxpool2dBp(
        draw.distinct(1, 2, 4, 4), draw.normal(1, 2, 4, 4), 2, padding=1, dilation=2
    )
    for name, backward in BACKWARD.items():
        draw = Draws(f"{name}_bp")
        yield from (
            backward_of(op, backward, draw) for op in forward_samples() if op.op_name == name
        )
    x = draw.distinct(1, 1, 3, 4)
    yield differs(ops.Pnormpool2dBp(x, draw.normal(1, 1, 3, 4), 3, padding_mode="same"))


@pytest.mark.parametrize("op", list(samples()))
def test_gradient_matches_finite_differences(op):
    assert_is_gradient(op, getattr(cnn, op.function_name.removesuffix("_bp")))


def test_the_first_maximum_or_nan_gets_it_and_padding_nothing():
    x = np.array([[[[3, 3, 1, np.nan, -np.inf, -np.inf]]]])
    result = grad.maxpool2d_bp(x, [[[[1, np.inf, 3, 4, 5]]]], (1, 2), stride=2, padding=(0, 2))
    assert_array_equal(result.ravel(), [np.inf, 0, 0, 3, 4, 0])


def test_a_window_may_have_more_taps_than_a_byte_counts():
    x = Draws("large").distinct(1, 1, 20, 20)
    assert_array_equal(grad.maxpool2d_bp(x, np.ones((1, 1, 1, 1)), 20), x == x.max())


def test_a_nan_gets_it_in_volumes_too():
    result = grad.maxpool3d_bp([[[[[1, np.nan]]]]], [[[[[3.0]]]]], (1, 1, 2))
    assert_array_equal(result.ravel(), [0, 3])


def test_zeros_have_no_gradient_in_a_norm():
    result = grad.pnormpool2d_bp([[[[0.0, 0.0, 0.0, -2.0]]]], [[[[1.0, 1.0]]]], (1, 2), stride=2)
    assert_array_equal(result.ravel(), [0, 0, 0, -1])


def test_grad_output_tells_how_many_windows_there_are():
    result = grad.avgpool2d_bp(np.ones((1, 1, 1, 3)), [[[[2.0, 5.0]]]], (1, 2), stride=2)
    assert_allclose(result.ravel(), [1, 1, 5])


def test_grad_output_must_have_the_batch_and_channels_of_x():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.maxpool2d_bp(np.ones((1, 1, 3, 3)), np.ones((1, 2, 2, 2)), 2)
