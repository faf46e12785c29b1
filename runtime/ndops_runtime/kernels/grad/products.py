"""Gradients of matrix and tensor products."""

from typing import Any

import numpy as np

from ...values.specs import Shape, TensorSpec, product, same_shape
from ...values.types import Array
from ..arguments.axis_specs import distinct_axes
from ..gradient_tools.broadcasts import summed_to
from ..linalg import products
from ..linalg.products import Axes
from ..linalg.products import gemm_sizes as gemm_sizes
from ..linalg.products import pair_count as pair_count
from ..numerics.precision import in_float32


def check_grad_output(grad: Shape | None, result: Shape | None) -> None:
    """Check that a gradient has the result's shape. As in ND4J, one number is accepted too."""
    if grad is not None and product(grad) not in (1, None):
        same_shape(grad, result, "grad_output")


def broadcast_grad_output(grad: Array, result: Any) -> Array:
    """Return `grad` in the shape `result`, repeating it if it is a single number."""
    check_grad_output(grad.shape, result)
    return np.broadcast_to(grad.reshape(()), result) if grad.size == 1 else grad


@in_float32
def matmul_bp(
    x: Array,
    y: Array,
    grad_output: Array,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
    alpha: float,
    beta: float,
) -> tuple[Array, Array]:
    result = products.matmul_specs(x, y, transpose_x, transpose_y, transpose_result)
    grad, left, right = broadcast_grad_output(grad_output, result.shape), x, y
    if y.ndim == 1:
        right, grad, transpose_y, transpose_result = y[:, None], grad[..., None], False, False
    if x.ndim == 1:
        left, grad, transpose_x, transpose_result = x[None], grad[..., None, :], False, False
    of_x = products.matmul(grad, right, transpose_result, not transpose_y, transpose_x, alpha, 0)
    of_y = products.matmul(left, grad, not transpose_x, transpose_result, transpose_y, alpha, 0)
    return summed_to(of_x, left.shape).reshape(x.shape), summed_to(of_y, right.shape).reshape(
        y.shape
    )


def matmul_bp_specs(
    x: TensorSpec,
    y: TensorSpec,
    grad_output: TensorSpec,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
) -> list[TensorSpec]:
    result = products.matmul_specs(x, y, transpose_x, transpose_y, transpose_result)
    check_grad_output(grad_output.shape, result.shape)
    return [x, y]


@in_float32
def tensordot_bp(
    x: Array, y: Array, grad_output: Array, x_axes: Axes, y_axes: Axes
) -> tuple[Array, Array]:
    grad = broadcast_grad_output(
        grad_output, products.tensordot_shape(x.shape, y.shape, x_axes, y_axes)
    )
    x_axes, y_axes = distinct_axes(x_axes, x.ndim), distinct_axes(y_axes, y.ndim)
    from_x = x.ndim - len(x_axes)  # so many of the product's axes come from x, and the rest from y
    return (
        _factor_gradient(grad, range(from_x, grad.ndim), x_axes, y, y_axes),
        _factor_gradient(grad, range(from_x), y_axes, x, x_axes),
    )


def _factor_gradient(
    grad: Array, from_other: Axes, summed: Axes, other: Array, other_summed: Axes
) -> Array:
    """The gradient of one factor. The axes `from_other` of `grad` are the free ones of `other`."""
    other_free = [at for at in range(other.ndim) if at not in other_summed]
    result = np.tensordot(grad, other, (from_other, other_free))
    # It ends in the other factor's summed axes, which stand for their partners in this one.
    held = [at for at in range(result.ndim) if at not in summed]
    held += [summed[other_summed.index(at)] for at in sorted(other_summed)]
    return result.transpose([held.index(at) for at in range(result.ndim)])


def tensordot_bp_specs(
    x: TensorSpec, y: TensorSpec, grad_output: TensorSpec, x_axes: Axes, y_axes: Axes
) -> list[TensorSpec]:
    check_grad_output(grad_output.shape, products.tensordot_shape(x.shape, y.shape, x_axes, y_axes))
    return [x, y]


@in_float32
def batched_gemm_bp(
    xs: list[Array],
    ys: list[Array],
    grad_outputs: list[Array],
    alpha: Array | None,
    beta: Array | None,
    transpose_x: bool,
    transpose_y: bool,
) -> list[Array]:
    gemm_sizes(xs, ys, transpose_x, transpose_y)
    products.check_alpha(alpha, len(xs))
    factors = 1 if alpha is None else alpha.reshape(-1, 1, 1)
    left = np.stack(xs)
    of_xs, of_ys = matmul_bp(
        left, np.stack(ys), np.stack(grad_outputs), transpose_x, transpose_y, False, 1, 0
    )
    of_alpha = np.sum(of_xs * left, (1, 2))
    return [of_alpha, np.zeros_like(of_alpha), *(factors * of_xs), *(factors * of_ys)]


def batched_gemm_bp_specs(
    xs: list[TensorSpec],
    ys: list[TensorSpec],
    grad_outputs: list[TensorSpec],
    alpha: TensorSpec | None,
    transpose_x: bool,
    transpose_y: bool,
) -> list[TensorSpec]:
    result, *_ = products.batched_gemm_specs(xs, ys, alpha, transpose_x, transpose_y)
    for grad in grad_outputs:
        check_grad_output(grad.shape, result.shape)
    factors = TensorSpec((len(xs),), result.dtype)
    return [factors, factors, *xs, *ys]
