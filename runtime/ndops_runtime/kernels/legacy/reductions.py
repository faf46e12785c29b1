"""Twins of the reductions in `math`, and two oddities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ...core.stock import stock
from ...values.specs import Shape, TensorSpec, reduced_shape, sorted_axes
from ...values.types import Array, DType
from ..math.distances import pair_specs, paired
from ..math.norms import reduce_norm1, reduce_norm2, reduce_norm_max
from ..math.statistics import reduce_stdev, reduce_variance
from ..math.tallies import count_zero
from ..precision import in_float32
from ..totals import totals

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable

_Mode = Literal["frobenius", "euclidean", "l1", "l2", "max"]

amax = reduce_norm_max
reduce_normmax = reduce_norm_max
std = reduce_stdev
var = reduce_variance
equals_with_eps_specs = pair_specs


def asum(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None) -> Array:
    return totals(lambda terms: reduce_norm1(terms, axis, keepdims), x, dtype)


def _check_mode(shape: Shape, mode: _Mode, axis: tuple[int, ...] | None) -> None:
    if mode == "frobenius" and len(sorted_axes(axis, len(shape))) != 2:
        raise ValueError("the Frobenius norm needs exactly two axes")


def norm(x: Array, mode: _Mode, axis: tuple[int, ...] | None) -> Array:
    _check_mode(x.shape, mode, axis)
    if mode == "l1":
        return reduce_norm1(x, axis, keepdims=False)
    if mode == "max":
        return reduce_norm_max(x, axis, keepdims=False)
    return reduce_norm2(x, axis, keepdims=False)


def norm_specs(x: TensorSpec, mode: _Mode, axis: tuple[int, ...] | TensorSpec | None) -> TensorSpec:
    if x.shape is not None and not isinstance(axis, TensorSpec):
        _check_mode(x.shape, mode, axis)
    return TensorSpec(reduced_shape(x.shape, axis, False), x.dtype)


def norm_gradient(grad: Variable, x: Variable, mode: _Mode, axis: Any) -> Gradients:
    if mode == "l1":
        return {"x": stock.grad.reduce_norm1_bp(x, grad, axis)}
    if mode == "max":
        return {"x": stock.grad.reduce_norm_max_bp(x, grad, axis)}
    return {"x": stock.grad.reduce_norm2_bp(x, grad, axis)}


@in_float32
def equals_with_eps(
    x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool, eps: float
) -> Array:
    x, y = paired(x, y, axis)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(x - y)
        allowed = abs(eps) * np.maximum(np.maximum(np.abs(x), np.abs(y)), 1)
    is_close = (x == y) | (np.isfinite(gap) & (gap <= allowed))
    return np.asarray(count_zero(is_close, axis, keepdims), x.dtype)
