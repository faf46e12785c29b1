"""Simple recurrent units."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..numerics.precision import in_float32
from .sru_scan import bidirectional_scan, forward_scan, reverse_second_half

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


@in_float32
def sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    h, c = forward_scan(x, weights, bias, initial_c, mask).run()
    return h.transpose(1, 2, 0), c.transpose(1, 2, 0)


def sru_gradient(
    x: Variable,
    weights: Variable,
    bias: Variable,
    initial_c: Variable,
    mask: Variable | None,
    c: Variable,
    grad_h: Variable,
    grad_c: Variable,
) -> Gradients:
    masked = x if mask is None else x * mask[..., None]
    grads = catalogue.grad.sru_bp(masked, weights, bias, initial_c, c, grad_c, grad_h)
    return {
        "x": grads.grad_x if mask is None else grads.grad_x * mask[..., None],
        "weights": catalogue.math.reduce_sum(grads.grad_weights, 0),
        "bias": grads.grad_bias[0],
        "initial_c": grads.grad_initial_c,
        "mask": None if mask is None else catalogue.math.reduce_sum(grads.grad_x * x, 2),
    }


@in_float32
def bidirectional_sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    h, c = bidirectional_scan(x, weights, bias, initial_c, mask).run()
    return reverse_second_half(h), reverse_second_half(c)


def bidirectional_sru_gradient(
    x: Variable,
    weights: Variable,
    bias: Variable,
    initial_c: Variable,
    mask: Variable | None,
    c: Variable,
    grad_h: Variable,
    grad_c: Variable,
) -> Gradients:
    backward = catalogue.grad.bidirectional_sru_bp
    grads = backward(x, weights, bias, initial_c, c, grad_c, grad_h, mask)
    by_mask = None
    if mask is not None:
        # The output is `mask * unmasked + (1 - mask) * (1 - reset) * masked`, where `unmasked`
        # is the layer's output on `masked` with no mask.
        masked, reset_weights = x * mask, weights[:, 2::3]
        reset = catalogue.nn.sigmoid(masked @ reset_weights + catalogue.base.split(bias, 2)[1])
        bypass = grad_h * (1 - mask) * (1 - reset)
        by_masked = backward(masked, weights, bias, initial_c, c, grad_c, grad_h * mask).grad_x
        by_masked += bypass - (bypass * reset * masked) @ reset_weights.T
        by_mask = catalogue.math.reduce_sum(
            by_masked * x + grad_h * reset * catalogue.math.tanh(c), 0
        )
    return {
        "x": grads.grad_x,
        "weights": catalogue.math.reduce_sum(grads.grad_weights, 0),
        "bias": grads.grad_bias,
        "initial_c": grads.grad_initial_c,
        "mask": by_mask,
    }
