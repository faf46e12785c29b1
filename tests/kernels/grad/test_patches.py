import numpy as np
import pytest

from ndops import OpError, cnn, grad, ops
from tests.kernels.cnn.test_patches import samples as forward_samples
from tests.support.draws import Draws
from tests.support.windows import (
    assert_is_gradient,
    backward_of,
)


def samples():
    draw = Draws("im2col_bp")
    for op in forward_samples():
        if op.op_name == "im2col":
            yield backward_of(op, ops.Im2colBp, draw, without=["pad_value"])


@pytest.mark.parametrize("op", list(samples()))
def test_gradient_matches_finite_differences(op):
    assert_is_gradient(op, cnn.im2col)


def test_grad_output_must_have_the_outputs_shape():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.im2col_bp(np.ones((1, 1, 3, 3)), np.ones((1, 1, 3, 3, 1, 1)), 2)
