import numpy as np
import pytest

from ndops import OpError, cnn, grad, ops
from tests.kernels.cnn.test_upsampling import samples as forward_samples
from tests.support.draws import Draws
from tests.support.windows import (
    assert_is_gradient,
    backward_of,
)

BACKWARD = {"upsampling2d": ops.Upsampling2dBp, "upsampling3d": ops.Upsampling3dBp}


def pairs():
    draws = {name: Draws(f"{name}_bp") for name in BACKWARD}
    for op in forward_samples():
        yield op, backward_of(op, BACKWARD[op.op_name], draws[op.op_name], without=["factor"])


def samples():
    return (backward for _, backward in pairs())


@pytest.mark.parametrize(("forward", "backward"), list(pairs()))
def test_gradient_matches_finite_differences(forward, backward):
    assert_is_gradient(
        backward, getattr(cnn, forward.function_name), factor=forward.arguments["factor"]
    )


@pytest.mark.parametrize(
    ("shape", "message"), [((1, 5, 4, 1), "no multiple"), ((1, 4, 4, 2), "channels")]
)
def test_grad_output_must_be_an_enlargement(shape, message):
    with pytest.raises(OpError, match=message):
        grad.upsampling2d_bp(np.ones((1, 2, 2, 1)), np.ones(shape))
