import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, grad, nn, ops
from tests.support.draws import Draws

DIFFERENCES = {
    "dropout_bp": "ND4J gives no gradient to a kept element that is zero, nor to any when all are "
    "kept. ndops gives the true gradient.",
    "alpha_dropout_bp": "ND4J multiplies by the forward op's result rather than by its mask. ndops "
    "gives the true gradient.",
}
CHANGES_NOTHING = {
    "alpha_dropout_bp.shift": "A shift has no bearing on a slope.",
    "alpha_dropout_bp.dropped_value": "It bears on the slope only through the default scale.",
}


def samples():
    draw = Draws("dropout_bp")
    for cls in (ops.DropoutBp, ops.AlphaDropoutBp):
        yield cls(*draw.normal(2, 3, 4), 0.5)
        yield cls(*draw.normal(2, 4, 3, dtype=np.float32), 0.7, (4, 1))
        yield cls(*draw.normal(2, 3), 1)
    yield ops.AlphaDropoutBp(*draw.normal(2, 5), 0.6, scale=2, shift=1)


@pytest.mark.parametrize("keep_probability", [0.6, 1])
@pytest.mark.parametrize(
    ("forward", "backward"),
    [(nn.dropout, grad.dropout_bp), (nn.alpha_dropout, grad.alpha_dropout_bp)],
)
def test_the_gradient_is_the_slope_under_the_same_seed(forward, backward, keep_probability):
    x, weights = np.zeros(30), Draws("weights").normal(30)
    slope = forward(x + 1, keep_probability, seed=3) - forward(x, keep_probability, seed=3)
    assert_allclose(backward(x, weights, keep_probability, seed=3), weights * slope)
    with pytest.raises(OpError, match="grad_output must have shape"):
        backward(x, weights[:2], keep_probability)
