"""Simple recurrent units."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...core.stock import stock
from ...values.specs import TensorSpec
from ...values.types import Array
from ..precision import in_float32
from .shapes import Shaped, dims, fitted, times
from .sru_scan import bidirectional_scan, forward_scan, half_reversed

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


@in_float32
def sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    sru_specs(x, weights, bias, initial_c, mask)
    h, c = forward_scan(x, weights, bias, initial_c, mask).run()
    return h.transpose(1, 2, 0), c.transpose(1, 2, 0)


def sru_specs(
    x: Shaped, weights: Shaped, bias: Shaped, initial_c: Shaped, mask: Shaped | None
) -> list[TensorSpec]:
    batch, features, steps = dims(x, 3, "x")
    batch, features = fitted(mask, fitted(initial_c, (batch, features), "initial_c"), "mask")
    fitted(weights, (times(3, features), features), "weights")
    fitted(bias, (times(2, features),), "bias")
    return [TensorSpec((batch, features, steps), x.dtype)] * 2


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
    grads = stock.grad.sru_bp(masked, weights, bias, initial_c, c, grad_c, grad_h)
    return {
        "x": grads.grad_x if mask is None else grads.grad_x * mask[..., None],
        "weights": stock.math.reduce_sum(grads.grad_weights, 0),
        "bias": grads.grad_bias[0],
        "initial_c": grads.grad_initial_c,
        "mask": None if mask is None else stock.math.reduce_sum(grads.grad_x * x, 2),
    }


@in_float32
def sru_cell(x: Array, previous_c: Array, weights: Array, bias: Array) -> tuple[Array, Array]:
    sru_cell_specs(x, previous_c, weights, bias)
    h, c = forward_scan(x[..., None], weights.T, bias, previous_c, None).run()
    return h[0], c[0]


def sru_cell_specs(
    x: Shaped, previous_c: Shaped, weights: Shaped, bias: Shaped
) -> list[TensorSpec]:
    batch, features = fitted(previous_c, dims(x, 2, "x"), "previous_c")
    fitted(weights, (features, times(3, features)), "weights")
    fitted(bias, (times(2, features),), "bias")
    return [TensorSpec((batch, features), x.dtype)] * 2


def sru_cell_gradient(
    x: Variable,
    previous_c: Variable,
    weights: Variable,
    bias: Variable,
    c: Variable,
    grad_h: Variable,
    grad_c: Variable,
) -> Gradients:
    grads = stock.grad.sru_bp(
        x[..., None], weights.T, bias, previous_c, c[..., None], grad_c, grad_h[..., None]
    )
    return {
        "x": grads.grad_x[..., 0],
        "previous_c": grads.grad_initial_c,
        "weights": stock.math.reduce_sum(grads.grad_weights, 0).T,
        "bias": grads.grad_bias[0],
    }


@in_float32
def bidirectional_sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    bidirectional_sru_specs(x, weights, bias, initial_c, mask)
    h, c = bidirectional_scan(x, weights, bias, initial_c, mask).run()
    return half_reversed(h), half_reversed(c)


def bidirectional_sru_specs(
    x: Shaped, weights: Shaped, bias: Shaped, initial_c: Shaped, mask: Shaped | None
) -> list[TensorSpec]:
    steps, batch, features = dims(x, 3, "x")
    batch, features = fitted(mask, fitted(initial_c, (batch, features), "initial_c"), "mask")
    if features is not None and features % 2:
        raise ValueError(f"x must have an even number of features, not {features}")
    fitted(weights, (features, times(3, features)), "weights")
    fitted(bias, (times(2, features),), "bias")
    return [TensorSpec((steps, batch, features), x.dtype)] * 2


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
    backward = stock.grad.bidirectional_sru_bp
    grads = backward(x, weights, bias, initial_c, c, grad_c, grad_h, mask)
    by_mask = None
    if mask is not None:
        # The output is `mask * unmasked + (1 - mask) * (1 - reset) * masked`, where `unmasked`
        # is the layer's output on `masked` with no mask.
        masked, reset_weights = x * mask, weights[:, 2::3]
        reset = stock.nn.sigmoid(masked @ reset_weights + stock.base.split(bias, 2)[1])
        bypass = grad_h * (1 - mask) * (1 - reset)
        by_masked = backward(masked, weights, bias, initial_c, c, grad_c, grad_h * mask).grad_x
        by_masked += bypass - (bypass * reset * masked) @ reset_weights.T
        by_mask = stock.math.reduce_sum(by_masked * x + grad_h * reset * stock.math.tanh(c), 0)
    return {
        "x": grads.grad_x,
        "weights": stock.math.reduce_sum(grads.grad_weights, 0),
        "bias": grads.grad_bias,
        "initial_c": grads.grad_initial_c,
        "mask": by_mask,
    }
