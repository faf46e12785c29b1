"""Quantised numbers, each of which stands for `(number - zero_point) * scale`.

Their products are summed in floats that are wide enough to be exact, so that BLAS can do it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ....core.stock import stock
from ....core.variable import Variable
from ....values.dtypes import FLOAT32, FLOAT64, INT32
from ....values.specs import Size
from ....values.types import DType
from ...importing import tools
from ...importing.trainable import SCALE
from . import elements, windows
from .straight_through import as_floats, with_surrogate

_MOST_FLOAT32_TERMS = 2**24 // 255**2


def _spread(factor: Variable, x: Variable, axis: int, block_size: int = 0) -> Variable:
    """A scale or zero point for all of `x`, each place along `axis` or each block, to broadcast."""
    if factor.spec.size == 1:
        return factor if factor.shape == () else stock.base.reshape(factor, ())
    axis = tools.from_front(axis, x)
    if block_size:
        places = tools.steps(tools.sizes_of(x)[axis])
        return stock.base.gather(factor, places // block_size, axis)
    factor.spec.dims(1, "without a block_size, a scale or zero point")
    return stock.base.reshape(factor, [-1, *[1] * (tools.rank_of(x) - 1 - axis)])


def _centred(
    x: Variable, zero_point: Variable | None, axis: int, dtype: DType, block_size: int = 0
) -> Variable:
    wide = as_floats(x, dtype)
    if zero_point is None:
        return wide
    return wide - _spread(tools.tensor(zero_point, dtype), x, axis, block_size)


def _stored(steps: Variable, zero_point: Variable | int, dtype: DType, saturate: bool) -> Variable:
    """The nearest number that `dtype` has."""
    clip, exact = stock.math.clip_by_value, steps + zero_point
    if "int" not in dtype.name:
        stored = elements.cast(exact, dtype, saturate, "up")
        return with_surrogate(stored, clip(exact, *elements.limits(dtype)))
    count = 2 ** int(dtype.name.partition("int")[2])  # NumPy does not know the bits of an int4
    least = 0 if dtype.name.startswith("u") else -count // 2
    whole = clip(stock.math.rint(steps) + zero_point, least, least + count - 1)
    return with_surrogate(tools.tensor(whole, dtype), clip(exact, least - 0.5, least + count - 0.5))


def _scale(scale: Variable, dtype: DType = FLOAT32) -> Variable:
    return tools.tensor(tools.frozen(scale, SCALE), dtype)


def quantize(
    x: Variable,
    scale: Variable,
    zero_point: Variable | None,
    axis: int,
    block_size: int,
    output_dtype: DType | None,
    precision: DType | None,
    saturate: bool,
) -> Variable:
    if precision is None:
        precision = scale.dtype if scale.dtype.itemsize > 1 and tools.is_float(scale) else FLOAT32
    divisor = _spread(_scale(scale, precision), x, axis, block_size)
    steps = tools.tensor(tools.tensor(x, precision) / divisor, FLOAT32)
    if zero_point is None:
        return _stored(
            steps, 0, np.dtype(np.uint8) if output_dtype is None else output_dtype, saturate
        )
    if output_dtype is not None and output_dtype != zero_point.dtype:
        tools.refuse(f"output_dtype is {output_dtype}, but the zero point is {zero_point.dtype}")
    offset = _spread(tools.tensor(zero_point, FLOAT32), x, axis, block_size)
    return _stored(steps, offset, zero_point.dtype, saturate)


def dequantize(
    x: Variable,
    scale: Variable,
    zero_point: Variable | None,
    axis: int,
    block_size: int,
    output_dtype: DType | None,
) -> Variable:
    factor = _spread(_scale(scale), x, axis, block_size)
    values = _centred(x, zero_point, axis, FLOAT32, block_size) * factor
    return tools.tensor(values, scale.dtype if output_dtype is None else output_dtype)


def quantize_by_range(x: Variable) -> list[Variable]:
    """To uint8, over a range that holds 0."""
    math, uint8 = stock.math, np.dtype(np.uint8)
    fixed = stock.base.stop_gradient  # the range has no say in a straight-through gradient
    low, high = fixed(math.reduce_min(x)), fixed(math.reduce_max(x))
    low, high = math.minimum(low, 0), math.maximum(high, 0)
    scale = stock.base.select(math.equals(low, high), 1, (high - low) / 255)
    tools.marks().quantized.add(scale)
    zero_point = math.rint(-low / scale)
    return [_stored(x / scale, zero_point, uint8, True), scale, tools.tensor(zero_point, uint8)]


def _exact_dtype(terms: Size) -> DType:
    """A float in which a sum of so many products of two bytes is exact."""
    return FLOAT32 if terms is not None and terms <= _MOST_FLOAT32_TERMS else FLOAT64


def _by_row(factor: Variable) -> Variable:
    """One for each column of a matrix broadcasts as it is. One for each row may need an axis."""
    return factor[:, None] if factor.ndim == 1 and factor.spec.size != 1 else _by_column(factor)


def _by_column(factor: Variable) -> Variable:
    return stock.base.reshape(factor, ()) if factor.shape == (1,) else factor


def product(
    a: Variable, b: Variable, a_zero_point: Variable | None, b_zero_point: Variable | None
) -> Variable:
    dtype = _exact_dtype(b.shape[-2:][0] if b.shape else None)
    a, b = as_floats(a, dtype), as_floats(b, dtype)
    if a_zero_point is not None:
        a = a - _by_row(tools.tensor(a_zero_point, dtype))
    if b_zero_point is not None:
        b = b - _by_column(tools.tensor(b_zero_point, dtype))
    return stock.linalg.matmul(a, b)


def _as_int32(sums: Variable) -> Variable:
    return with_surrogate(tools.tensor(sums, INT32), sums)


def integer_product(**operands: Any) -> Variable:
    return _as_int32(product(**operands))


def _requantized(sums: Variable, factor: Variable, zero_point: Variable) -> Variable:
    offset = _by_row(tools.tensor(zero_point, FLOAT32))
    return _stored(as_floats(sums, FLOAT32) * factor, offset, zero_point.dtype, True)


def quantized_product(
    a_scale: Variable, b_scale: Variable, y_scale: Variable, y_zero_point: Variable, **operands: Any
) -> Variable:
    a_scale, b_scale, y_scale = map(_scale, (a_scale, b_scale, y_scale))
    factor = _by_row(a_scale) * _by_column(b_scale) / _by_row(y_scale)
    return _requantized(product(**operands), factor, y_zero_point)


def integer_convolution(
    x: Variable,
    w: Variable,
    x_zero_point: Variable | None,
    w_zero_point: Variable | None,
    **attributes: Any,
) -> Variable:
    # Never float32, in which a fast convolution may round.
    x, w = _centred(x, x_zero_point, 1, FLOAT64), _centred(w, w_zero_point, 0, FLOAT64)
    return _as_int32(windows.conv(x, w, None, **attributes))


def quantized_convolution(
    x_scale: Variable,
    w_scale: Variable,
    y_scale: Variable,
    y_zero_point: Variable,
    B: Variable | None,
    **others: Any,
) -> Variable:
    sums = integer_convolution(**others)
    if B is not None:
        sums = with_surrogate(sums + _spread(B, sums, 1), as_floats(sums, FLOAT32))
    x_scale, w_scale, y_scale = map(_scale, (x_scale, w_scale, y_scale))
    return _requantized(sums, _spread(x_scale * w_scale / y_scale, sums, 1), y_zero_point)
