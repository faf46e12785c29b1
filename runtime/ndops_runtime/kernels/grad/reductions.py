"""The gradients of reductions."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.specs import TensorSpec, reduced_shape, same_size
from ...values.types import Array
from ..base.tiling import broadcast_to
from ..gradient_tools.inactive_units import zero_unless
from ..gradient_tools.products import product_bp_gradients
from ..math.extrema import at_first_maxima
from ..math.norms import reduce_sqnorm
from ..math.reductions import reduce_mean
from ..math.statistics import variance_divisor
from ..numerics.axes import as_rows, axes_of, count_along, from_rows, reduce_along, reduction_shape
from ..numerics.blocks import MANY
from ..numerics.precision import in_float32, wider_on_overflow

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


def reduction_bp_specs(
    x: TensorSpec, grad_output: TensorSpec, axis: tuple[int, ...] | TensorSpec | None
) -> TensorSpec:
    result = TensorSpec(reduced_shape(x.shape, axis, False), x.dtype)
    if grad_output.size != 1:
        same_size(grad_output.size, result.size, "the sizes of grad_output and of the reduction")
    return x


def _with_kept_axes(x: Array, grad_output: Array, axis: tuple[int, ...] | None) -> Array:
    """The gradient in a shape that broadcasts against `x`."""
    shape = () if axis is None else reduction_shape(x, axis, keepdims=True)  # checks the axis
    return grad_output.reshape(() if grad_output.size == 1 else shape)


def reduce_sum_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return broadcast_to(_with_kept_axes(x, grad_output, axis), x.shape)


@in_float32
def reduce_mean_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    shares = _with_kept_axes(x, grad_output, axis) / max(count_along(x, axis), 1)
    return broadcast_to(shares, x.shape)


def reduce_max_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return at_first_maxima(x, axis, grad_output)


def reduce_min_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return reduce_max_bp(-x, grad_output, axis, keepdims)


@in_float32
def reduce_prod_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    if x.size >= MANY:
        with contextlib.suppress(FloatingPointError), np.errstate(all="raise"):
            products = reduce_along(np.multiply, x, axis, keepdims=True)
            if np.isfinite(products).all():
                return np.asarray(products * _with_kept_axes(x, grad_output, axis) / x)
    # Multiply the factors before each element by those after it. Dividing the whole product
    # by the element would fail at a zero, and after an overflow.
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    others = np.ones(rows.shape, x.dtype)
    others[..., 1:] = np.cumprod(rows[..., :-1], -1)
    others[..., :-1] *= np.cumprod(rows[..., :0:-1], -1)[..., ::-1]
    return np.asarray(from_rows(others, x.shape, axes) * _with_kept_axes(x, grad_output, axis))


def reduce_norm1_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return np.asarray(np.sign(x) * zero_unless(_with_kept_axes(x, grad_output, axis), x != 0))


@wider_on_overflow
def reduce_norm2_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    lengths = np.sqrt(reduce_sqnorm(x, axis, keepdims=True))
    grad = zero_unless(_with_kept_axes(x, grad_output, axis), lengths != 0)
    return np.asarray(x / np.where(lengths == 0, 1, lengths) * grad)


def reduce_norm_max_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    at_peaks = reduce_max_bp(np.abs(x), grad_output, axis, keepdims)
    return np.asarray(np.sign(x) * zero_unless(at_peaks, x != 0))


@in_float32
def reduce_sqnorm_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return np.asarray(x * (2 * _with_kept_axes(x, grad_output, axis)))


def _deviations(x: Array, axis: tuple[int, ...] | None) -> Array:
    if not x.size:
        return x
    # Starting from one of the elements leaves exact zeros where all are equal.
    axes = axes_of(x, axis)
    offsets = x - x[tuple(slice(1 if at in axes else None) for at in range(x.ndim))]
    return np.asarray(offsets - reduce_mean(offsets, axis, keepdims=True))


@in_float32
def reduce_variance_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> Array:
    divisor = max(variance_divisor(x, axis, bias_corrected), 1)
    return reduce_sqnorm_bp(_deviations(x, axis), grad_output / divisor, axis, keepdims)


@in_float32
def reduce_stdev_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> Array:
    divisor = max(variance_divisor(x, axis, bias_corrected), 1)
    return reduce_norm2_bp(_deviations(x, axis), grad_output / divisor**0.5, axis, keepdims)


def reduce_dot_bp(
    x: Array, y: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> tuple[Array, Array]:
    grad = _with_kept_axes(x, grad_output, axis)
    return y * grad, x * grad


def reduce_dot_bp_specs(
    x: TensorSpec, grad_output: TensorSpec, axis: tuple[int, ...] | TensorSpec | None
) -> list[TensorSpec]:
    return [reduction_bp_specs(x, grad_output, axis)] * 2


def reduce_prod_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, axis: Any
) -> Gradients:
    gradients = product_bp_gradients(
        x,
        catalogue.grad.reduce_sum_bp(x, grad_output, axis),
        grad,
        multiply=lambda factors: catalogue.math.reduce_prod(factors, axis, keepdims=True),
        add=lambda terms: catalogue.math.reduce_sum(terms, axis, keepdims=True),
        spread=lambda totals: totals,
    )
    # If `grad_output` is a single number, add_bp adds the changes up.
    changes = catalogue.base.reshape(gradients["grad_output"], -1)
    totals = catalogue.grad.add_bp(catalogue.base.reshape(grad_output, -1), changes, changes).grad_x
    return {**gradients, "grad_output": catalogue.base.reshape_as(totals, grad_output)}
