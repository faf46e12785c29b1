import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, grad, ops
from tests.kernels.nn import test_activations
from tests.support.backprop import assert_backward_is_the_gradient, backward_of, with_backward
from tests.support.draws import Draws
from tests.support.samples import differs, is_differing

DIFFERENCES = {"softplus_bp": "ND4J gives NaN once `exp(x)` overflows. ndops gives `grad_output`."}


def forward_samples():
    yield from (
        op for op in with_backward(test_activations.samples()) if not op.arguments.get("cutoff")
    )
    draw = Draws("tanh_bp")
    yield from map(ops.Relu, (draw.distinct(4, dtype=np.float32), draw.distinct()))
    yield from map(ops.Tanh, (draw.normal(2, 3), draw.normal(4, dtype=np.float32), draw.normal()))


def samples():
    for op in forward_samples():
        yield differs(backward_of(op)) if is_differing(op) else backward_of(op)


@pytest.mark.parametrize("op", list(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (grad.sigmoid_bp, [0, 0]),
        (grad.tanh_bp, [0, 0]),
        (grad.rational_tanh_bp, [0, 0]),
        (grad.softsign_bp, [0, 0]),
        (grad.softplus_bp, [0, 2]),
    ],
)
def test_extreme_values_never_warn(function, expected):
    with np.errstate(all="raise"):
        assert_allclose(function(np.float32([-3e38, 3e38]), 2.0), expected, atol=1e-30)


def test_kinks_take_nd4js_side():
    assert grad.relu_bp([0.0], 1.0).tolist() == [0]
    assert grad.hard_tanh_bp([-1.0, 1.0], 1.0).tolist() == [1, 1]
    assert grad.hard_sigmoid_bp([-2.5, 2.5], 5.0).tolist() == [1, 1]


def test_grad_output_must_fit():
    with pytest.raises(OpError, match=r"requires grad_output.size in \[1, x.size\]"):
        grad.relu_bp(np.ones((2, 3)), np.ones(3))
