import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, cnn, grad, ops
from tests.support.draws import Draws
from tests.support.windows import slopes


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


@pytest.mark.parametrize("op", list(samples()))
def test_gradient_matches_finite_differences(op):
    config = dict(op.arguments)
    x, grad_output = config.pop("x").astype(float), config.pop("grad_output").astype(float)
    expected = slopes(lambda changed: np.vdot(cnn.maxpool2d(changed, **config), grad_output), x)
    assert_allclose(grad.maxpool2d_bp(x, grad_output, **config), expected, atol=1e-7)


def test_the_first_maximum_or_nan_gets_it_and_padding_nothing():
    x = np.array([[[[3, 3, 1, np.nan, -np.inf, -np.inf]]]])
    result = grad.maxpool2d_bp(x, [[[[1, np.inf, 3, 4, 5]]]], (1, 2), stride=2, padding=(0, 2))
    assert_array_equal(result.ravel(), [np.inf, 0, 0, 3, 4, 0])


def test_a_window_may_have_more_taps_than_a_byte_counts():
    x = Draws("large").distinct(1, 1, 20, 20)
    assert_array_equal(grad.maxpool2d_bp(x, np.ones((1, 1, 1, 1)), 20), x == x.max())


def test_grad_output_must_have_the_outputs_shape():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.maxpool2d_bp(np.ones((1, 1, 3, 3)), np.ones((1, 1, 3, 3)), 2)
