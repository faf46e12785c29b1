import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import grad, nn
from tests.kernels.nn.test_batch_norm import samples as forward_samples
from tests.support.backprop import backward_of, with_backward
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.windows import slopes

DIFFERENCES = {
    "batchnorm_bp": "With a negative axis, ND4J's `grad_x` is wrong. ndops counts it from the end.",
}
CHANGES_NOTHING = {"batchnorm_bp.beta": "Only its shape bears on the gradients."}


def samples():
    found = list(map(backward_of, with_backward(forward_samples())))
    return [*found, differs(found[-1].replace(axis=-1))]


@pytest.mark.parametrize(("axis", "others"), [((1,), (0, 2)), ((-1,), (0, 1)), ((0, 2), (1,))])
def test_gradients_are_those_of_normalising_by_the_batch(axis, others):
    draw = Draws("training")
    x, grad_output = draw.normal(2, 2, 4, 3)

    def statistics(x):
        return x.mean(others, keepdims=len(axis) > 1), x.var(others, keepdims=len(axis) > 1)

    def loss(x, gamma, beta):
        return np.vdot(nn.batch_norm(x, *statistics(x), gamma, beta, axis=axis), grad_output)

    gamma, beta = draw.normal(2, *statistics(x)[0].shape)
    result = grad.batch_norm_bp(x, *statistics(x), grad_output, gamma, beta, axis=axis)
    assert_allclose(result.grad_x, slopes(lambda moved: loss(moved, gamma, beta), x), atol=1e-7)
    assert_allclose(result.grad_gamma, slopes(lambda moved: loss(x, moved, beta), gamma), atol=1e-7)
    assert_allclose(result.grad_beta, slopes(lambda moved: loss(x, gamma, moved), beta), atol=1e-7)
    assert not result.grad_mean.any()
    assert not result.grad_variance.any()
