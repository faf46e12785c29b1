import numpy as np
import pytest

from tests.kernels.cnn.test_local_response import samples as forward_samples
from tests.support.backprop import assert_backward_is_the_gradient, backward_of
from tests.support.samples import differs

DIFFERENCES = {
    "lrn_bp": "ND4J weights every neighbour's part by an element's own `grad_output`, which is"
    " right only if that is the same in all channels. ndops gives the true gradient.",
}


def samples():
    for op in map(backward_of, forward_samples()):
        grad_output = op.arguments["grad_output"]
        yield op.replace(grad_output=np.repeat(grad_output[..., :1], grad_output.shape[-1], -1))
        yield differs(op)


@pytest.mark.parametrize("op", list(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)
