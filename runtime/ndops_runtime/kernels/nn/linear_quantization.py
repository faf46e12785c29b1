"""Quantised numbers, or levels. Each stands for `(level - zero_point) * scale`.

Their products are summed in floats that are wide enough to be exact, so that BLAS can do it.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ...formulas.operations import from_front, size_at
from ...ops.catalogue import catalogue
from ...values import dtypes
from ...values.dtypes import FLOAT32, FLOAT64, INT32
from ...values.specs import same_shape
from ...values.types import Array, DType
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable

_EXACT_IN_FLOAT32 = 2**24


def limits_of(dtype: DType) -> tuple[float, float]:
    """The lowest and the highest level."""
    if "int" in dtype.name and dtype.itemsize <= 4:
        count = 2 ** int(dtype.name.partition("int")[2])  # NumPy does not know an int4's bits
        return (0, count - 1) if dtype.name.startswith("u") else (-count // 2, count // 2 - 1)
    if not dtypes.is_narrow(dtype):
        raise ValueError(f"levels are integers of up to 32 bits or floats of up to 8, not {dtype}")
    import ml_dtypes

    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    return float(limits.min), float(limits.max)


def round_to_levels_definition(
    x: Variable, zero_point: Variable | None, dtype: DType | None, saturate: bool
) -> Variable:
    if dtype is None:
        dtype = np.dtype(np.uint8) if zero_point is None else zero_point.dtype
    (low, high), is_whole = limits_of(dtype), "int" in dtype.name
    if high > _EXACT_IN_FLOAT32 and x.dtype != FLOAT64:  # it would be rounded up, out of the range
        high = float(np.nextafter(np.float32(high), np.float32(0)))
    levels = catalogue.math.rint(x) if is_whole else x
    if zero_point is not None:
        levels = levels + catalogue.base.cast(zero_point, x.dtype)
    if is_whole or saturate:
        levels = catalogue.math.clip_by_value(levels, low, high)
    return catalogue.base.cast(levels, dtype)


def is_single(factor: Any) -> bool:
    return factor.shape is not None and set(factor.shape) <= {1}


def _broadcastable(factor: Any, x: Any, axis: int, block_size: int = 0) -> Any:
    """Shape a scale or a zero point so that it broadcasts against `x`.

    It holds one number for all of `x`, for each position along `axis`, or for each block.
    """
    if is_single(factor):
        return catalogue.base.reshape(factor, ()) if factor.shape else factor
    base, is_ranked = catalogue.base, x.shape is not None and factor.shape is not None
    if is_ranked:
        axis, sizes = from_front(axis, x), list(x.shape)
        sizes[axis] = sizes[axis] and -(-sizes[axis] // (block_size or 1))
        wanted = tuple(sizes) if block_size else (sizes[axis],)
        same_shape(factor.shape, wanted, f"with block_size={block_size}, a scale or zero point")
    if block_size:
        return base.gather(factor, base.range(0, size_at(x, axis)) // block_size, axis)
    if is_ranked:
        return base.reshape(factor, [-1, *[1] * (len(sizes) - 1 - axis)])
    axes = base.range(0, base.rank(x)) - (base.rank(x) if axis < 0 else 0)
    return base.reshape(
        factor, base.select(catalogue.math.equals(axes, axis), base.size(factor), 1)
    )


def _subtract_zero_point(
    x: Any, zero_point: Any, dtype: DType, axis: int, block_size: int = 0
) -> Any:
    floats = catalogue.base.cast(x, dtype)
    if zero_point is not None:
        floats -= _broadcastable(catalogue.base.cast(zero_point, dtype), x, axis, block_size)
    return floats


def quantize_linear_definition(
    x: Variable,
    scale: Variable,
    zero_point: Variable | None,
    axis: int,
    block_size: int,
    dtype: DType | None,
    saturate: bool,
) -> Variable:
    steps: Variable = x / _broadcastable(scale, x, axis, block_size)
    offset: Variable | None = (
        None if zero_point is None else _broadcastable(zero_point, x, axis, block_size)
    )
    return catalogue.nn.round_to_levels(steps, offset, dtype=dtype, saturate=saturate)


def dequantize_linear_definition(
    x: Any, scale: Any, zero_point: Any, axis: int, block_size: int
) -> Any:
    """The kernel calls this on arrays too. It then works in place, as weights may be large."""
    floats = _subtract_zero_point(x, zero_point, scale.dtype, axis, block_size)
    floats *= _broadcastable(scale, x, axis, block_size)
    return floats


@in_float32
def dequantize_linear(
    x: Array, scale: Array, zero_point: Array | None, axis: int, block_size: int
) -> Array:
    """This kernel lets a plan fold constant weights in one step.

    The definition alone could not be folded, since its repeated scales would be too large.
    """
    return np.asarray(dequantize_linear_definition(x, scale, zero_point, axis, block_size))


def _exact_dtype(
    x: Variable, x_zero_point: Variable | None, weights: Variable, zeros: Variable | None, axes: Any
) -> DType:
    """Float32 if it holds every partial sum of products along the weights' `axes`, or float64."""
    if any("int" not in one.dtype.name or one.dtype.itemsize > 2 for one in (x, weights)):
        raise ValueError(f"it takes integers of at most 16 bits, not {x.dtype} and {weights.dtype}")
    pairs = (x, x_zero_point), (weights, zeros)
    if any(zero is not None and zero.dtype != levels.dtype for levels, zero in pairs):
        return FLOAT64
    x_span, span = (high - low for low, high in (limits_of(x.dtype), limits_of(weights.dtype)))
    sizes = [None] if weights.shape is None else [weights.shape[axis] for axis in axes]
    if None in sizes:
        return FLOAT64
    weight = span * math.prod(size or 0 for size in sizes)
    values, zero = weights.spec.value, np.int32(0) if zeros is None else zeros.spec.value
    if x_span * weight > _EXACT_IN_FLOAT32 and values is not None and zero is not None:
        # A sum lies within the span of x times the larger of the positive and the negative weights.
        shape = (-1, *[1] * len(axes)) if axes[0] == 1 else zero.shape
        centred = values.astype(INT32) - zero.astype(INT32).reshape(shape)
        weight = (abs(centred).sum(axes) + abs(centred.sum(axes))).max(initial=0) / 2
    return FLOAT32 if x_span * weight <= _EXACT_IN_FLOAT32 else FLOAT64


def _by_column(factor: Variable) -> Variable:
    return catalogue.base.reshape(factor, ()) if factor.shape == (1,) else factor


def _by_row(factor: Variable) -> Variable:
    """Give a vector with one factor for each row a second axis, so that it broadcasts so."""
    if factor.ndim is None:
        base = catalogue.base
        is_vector = catalogue.math.equals(base.rank(factor), 1) & (base.size(factor) > 1)
        added = base.broadcast_to(np.int64(1), base.cast(is_vector, np.int64).reshape(1))
        return base.reshape(factor, base.concat([base.shape_of(factor), added]))
    return factor[:, None] if factor.ndim == 1 and factor.spec.size != 1 else _by_column(factor)


def matmul_integer_definition(
    x: Variable, y: Variable, x_zero_point: Variable | None, y_zero_point: Variable | None
) -> Variable:
    cast = catalogue.base.cast
    dtype = _exact_dtype(x, x_zero_point, y, y_zero_point, (-1 if y.ndim == 1 else -2,))
    x, y = cast(x, dtype), cast(y, dtype)
    if x_zero_point is not None:
        x = x - _by_row(cast(x_zero_point, dtype))
    if y_zero_point is not None:
        y = y - _by_column(cast(y_zero_point, dtype))
    return catalogue.nn.round_to_levels(catalogue.linalg.matmul(x, y), dtype=INT32)


def qlinear_matmul_definition(
    x_scale: Variable, y_scale: Variable, scale: Variable, zero_point: Variable, **operands: Any
) -> Variable:
    factor = _by_row(x_scale) * _by_column(y_scale) / _by_row(scale)
    sums = catalogue.base.cast(catalogue.nn.matmul_integer(**operands), factor.dtype)
    return catalogue.nn.round_to_levels(sums * factor, _by_row(zero_point))


def conv_integer_definition(
    x: Variable,
    weights: Variable,
    x_zero_point: Variable | None,
    weights_zero_point: Variable | None,
    **window: Any,
) -> Variable:
    axes = tuple(range(1, max(weights.ndim or 0, 2)))
    dtype = _exact_dtype(x, x_zero_point, weights, weights_zero_point, axes)
    # In float32, a plan may use Winograd's method for these, which rounds.
    if (weights.shape or ())[2:] == (3, 3):
        dtype = FLOAT64
    x, weights = (
        _subtract_zero_point(x, x_zero_point, dtype, 1),
        _subtract_zero_point(weights, weights_zero_point, dtype, 0),
    )
    sums: Variable = catalogue.cnn.conv_nd(x, weights, **window)
    return catalogue.nn.round_to_levels(sums, dtype=INT32)


def qlinear_conv_definition(
    x_scale: Variable,
    weights_scale: Variable,
    scale: Variable,
    zero_point: Variable,
    bias: Variable | None,
    **operands: Any,
) -> Variable:
    sums: Variable = catalogue.nn.conv_integer(**operands)
    if bias is not None:
        sums = catalogue.base.cast(sums, FLOAT64) + _broadcastable(bias, sums, 1)
    factor = catalogue.base.reshape(x_scale, ()) * weights_scale / catalogue.base.reshape(scale, ())
    steps: Variable = catalogue.base.cast(sums, factor.dtype) * _broadcastable(factor, sums, 1)
    return catalogue.nn.round_to_levels(steps, catalogue.base.reshape(zero_point, ()))


def unpack_bits(x: Array, bits: int) -> Array:
    starts = np.arange(x.shape[-1] * 8 // bits) * bits
    numbers = x.take(starts // 8, -1) >> (starts % 8).astype(np.uint8)
    if 8 % bits:
        numbers |= x.take((starts + bits - 1) // 8, -1) << (8 - starts % 8).astype(np.uint8)
    return np.asarray(numbers & (2**bits - 1))
