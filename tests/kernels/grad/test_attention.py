import numpy as np
import pytest

from ndops import grad
from tests.kernels.nn.test_attention import samples as forward_samples
from tests.support.backprop import (
    assert_backward_is_the_gradient,
    backward_samples,
    with_backward,
)

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["dot_product_attention_bp", "multi_head_dot_product_attention_bp"],
    "BLAS orders the sums of its matrix products.",
)

DIFFERENCES = dict.fromkeys(
    ["dot_product_attention_bp", "multi_head_dot_product_attention_bp"],
    "As in the forward op, masked keys and values play no part, even if all are masked.",
)


def samples():
    return backward_samples(forward_samples())


@pytest.mark.parametrize("op", with_backward(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)


def test_a_large_batch_is_its_examples_side_by_side():
    tensors = np.random.default_rng(0).normal(size=(4, 3, 5, 4, 150))
    mask = np.arange(150) < np.array([[150], [7], [90]])
    together = grad.dot_product_attention_bp(*tensors, mask)
    for example, head in np.ndindex(3, 5):
        alone = grad.dot_product_attention_bp(*tensors[:, None, example, head], mask[None, example])
        for whole, part in zip(together, alone, strict=True):
            np.testing.assert_allclose(whole[example, head], part[0], atol=1e-12)
