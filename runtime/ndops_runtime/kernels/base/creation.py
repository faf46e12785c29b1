"""Ops that make a tensor."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values import convert, dtypes
from ...values.specs import (
    TensorSpec,
    one_axis,
)
from ...values.types import Array, DType, Scalar
from ..arguments.axis_specs import with_axis_inserted
from ..arguments.checks import check_size
from ..arguments.sizes import Sizes, shape_from
from ..arguments.whole_numbers import check_whole, round_options
from ..numerics.blocks import BLOCK
from .reshaping import expand_dims
from .tiling import broadcast_to


def _nd4j_dtype(*bounds: Any) -> DType:
    """Return the dtype that ND4J gives these numbers, where Python's own become 32 bits."""
    typed = [(bound.dtype, False) for bound in bounds if hasattr(bound, "dtype")]
    weak = [bound for bound in bounds if type(bound) in (int, float)]
    if any(isinstance(bound, float) for bound in weak):
        typed.append((dtypes.FLOAT32, True))
    if typed:
        return dtypes.common_in_nd4j(typed, "numbers")
    return dtypes.INT32 if all(abs(bound) < 2**31 for bound in weak) else dtypes.INT64


def _float_for(start: float, stop: float, step: float) -> DType:
    """Choose float32, unless it would skip whole numbers or be off by 1% of the step."""
    largest = max(abs(start), abs(stop))
    if largest > 2**24:
        return dtypes.FLOAT64
    spacing = max(math.ulp(largest) * 2**29, 2.0**-149)  # float32 has 29 bits fewer
    is_exact = start % spacing == 0 == step % spacing
    return dtypes.FLOAT64 if spacing > abs(step) / 50 > 0 and not is_exact else dtypes.FLOAT32


def _range_dtype(start: Any, stop: Any, step: Any) -> DType:
    bounds = (start, stop, step)
    has_float = float in map(type, bounds)
    if typed := [(bound.dtype, False) for bound in bounds if hasattr(bound, "dtype")]:
        shared = dtypes.common(typed, "numbers")
        return dtypes.FLOAT64 if has_float and not dtypes.is_float(shared) else shared
    if not has_float:
        return _nd4j_dtype(*bounds)
    return _float_for(0, start, step) if stop is None else _float_for(*bounds)


def _range_parts(start: Scalar, stop: Scalar | None, step: Scalar) -> tuple[Any, Any, int]:
    """The first number, the step and the count, in Python's numbers."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    first, last, by = (np.asarray(bound).item() for bound in bounds)
    if by == 0 and first != last:
        raise ValueError(f"a step of {by} does not lead from {first} to {last}")
    if (last - first) * by <= 0 or first == last:
        return first, by, 0
    if all(isinstance(bound, int) for bound in (first, last, by)):
        return first, by, -((first - last) // by)
    count = math.trunc((last - first) / by)
    falls_short = (last - (first + count * by)) * by > 0
    return first, by, count + 1 if falls_short else count


def range(start: Scalar, stop: Scalar | None, step: Scalar, dtype: DType | None) -> Array:
    first, by, count = _range_parts(start, stop, step)
    numbers: Array = first + by * np.arange(count)
    dtype = _range_dtype(start, stop, step) if dtype is None else dtype
    for end in numbers[:1], numbers[-1:]:  # all others lie between them
        convert.checked_cast(end.squeeze(), dtype)
    return numbers.astype(dtype, copy=False)


def range_specs(start: Any, stop: Any, step: Any, dtype: DType | None) -> TensorSpec:
    is_known = not any(isinstance(bound, TensorSpec) for bound in (start, stop, step))
    count = _range_parts(start, stop, step)[2] if is_known else None
    return TensorSpec((count,), _range_dtype(start, stop, step) if dtype is None else dtype)


def range_encode(start: Any, stop: Any, step: Any, dtype: DType | None) -> Slots:
    """ND4J reads all three bounds from the inputs, the tArgs or the iArgs, which sets the dtype."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    shared = _range_dtype(start, stop, step)
    is_implied = dtype is None and shared == _nd4j_dtype(*bounds)
    d_args = [] if is_implied else [shared if dtype is None else dtype]
    if any(hasattr(bound, "dtype") for bound in bounds):
        return Slots(
            [
                bound if hasattr(bound, "dtype") else convert.checked_cast(bound, shared)
                for bound in bounds
            ],
            d_args=d_args,
        )
    if any(isinstance(bound, float) for bound in bounds):
        return Slots(t_args=bounds, d_args=d_args)
    return Slots(i_args=bounds, d_args=d_args)


def range_nd4j_dtypes(start: Any, stop: Any, step: Any, dtype: DType | None) -> dict[str, Any]:
    if dtype is not None:
        return {}
    in_nd4j = _nd4j_dtype(start, stop, step)
    with contextlib.suppress(TypeError):  # no dtype holds all the bounds
        if in_nd4j == _range_dtype(start, stop, step):
            return {}
    return {"dtype": in_nd4j}


def onehot(indices: Array, depth: int, on: float, off: float, axis: int, dtype: DType) -> Array:
    axis = one_axis(axis, indices.ndim + 1)
    check_size(TensorSpec((depth, indices.size), dtype))
    positions = np.arange(depth).reshape(depth, *[1] * (indices.ndim - axis))
    check_whole(dtype, on=on, off=off)
    values = convert.checked_cast([off, on], dtype)
    indices = expand_dims(indices, axis)
    if depth * indices.size < BLOCK or indices.dtype.kind != "i":
        return np.where(indices == positions, values[1:], values[:1])
    result = np.full(np.broadcast_shapes(indices.shape, positions.shape), values[0])
    places = indices.astype(np.intp).clip(0, depth - 1)
    np.put_along_axis(result, places, np.where(places == indices, values[1:], values[:1]), axis)
    return result


def onehot_nd4j_dtypes(dtype: Any, on: Any, off: Any) -> dict[str, Any]:
    return round_options(dtype, on=on, off=off)


def onehot_specs(
    indices: TensorSpec, depth: int | TensorSpec, axis: int, dtype: DType
) -> TensorSpec:
    size = None if isinstance(depth, TensorSpec) else depth
    return with_axis_inserted(TensorSpec(indices.shape, dtype), axis, size)


def zeros_like(x: Array, dtype: DType | None) -> Array:
    return np.zeros(x.shape, x.dtype if dtype is None else dtype)


def ones_like(x: Array, dtype: DType | None) -> Array:
    return np.ones(x.shape, x.dtype if dtype is None else dtype)


def _fill_dtype(value: Any) -> DType:
    return np.dtype(value.dtype) if hasattr(value, "dtype") else _nd4j_dtype(value)


def fill(shape: tuple[int, ...], value: Scalar) -> Array:
    return np.full(shape, value, _fill_dtype(value))


def fill_specs(shape: Sizes, value: Scalar | TensorSpec) -> TensorSpec:
    return TensorSpec(shape_from(shape), _fill_dtype(value))


def fill_encode(shape: Any, value: Any) -> Slots:
    """ND4J takes the dtype from where the value stands: in the tArgs, the iArgs or the inputs."""
    if type(value) is float:
        return Slots([shape], t_args=[value])
    if type(value) is int and _fill_dtype(value) == dtypes.INT32:
        return Slots([shape], [value])
    return Slots([shape, value])


def fill_like(x: Array, value: Scalar) -> Array:
    check_whole(x.dtype, value=value)
    return broadcast_to(convert.checked_cast(value, x.dtype), x.shape)


def fill_like_nd4j_dtypes(x: Any, value: Any) -> dict[str, Any]:
    return round_options(x, value=value)


def _linspace_dtype(start: Any, stop: Any, dtype: DType | None) -> DType:
    if dtype is not None:
        return dtype
    typed = [bound.dtype for bound in (start, stop) if hasattr(bound, "dtype")]
    if not typed:
        return _float_for(start, stop, (stop - start) / 100)  # only a run may tell `num`
    floats = [(own, False) for own in typed if dtypes.is_float(own)]
    return dtypes.common(floats, "numbers") if floats else dtypes.FLOAT64


def _first_dtype(start: Any, stop: Any) -> DType:
    typed = (np.dtype(bound.dtype) for bound in (start, stop) if hasattr(bound, "dtype"))
    return next(typed, dtypes.FLOAT32)


def linspace_nd4j_dtypes(start: Any, stop: Any, dtype: DType | None) -> dict[str, Any]:
    is_same = dtype is not None or _first_dtype(start, stop) == _linspace_dtype(start, stop, None)
    return {} if is_same else {"dtype": _first_dtype(start, stop)}


def linspace(start: Scalar, stop: Scalar, num: int, dtype: DType | None) -> Array:
    numbers = np.linspace(float(start), float(stop), num)
    return convert.checked_cast(numbers, _linspace_dtype(start, stop, dtype))


def linspace_specs(start: Any, stop: Any, num: int | TensorSpec, dtype: DType | None) -> TensorSpec:
    shape = (None,) if isinstance(num, TensorSpec) else shape_from((num,), "num")
    return TensorSpec(shape, _linspace_dtype(start, stop, dtype))


def linspace_encode(start: Any, stop: Any, num: Any, dtype: DType | None) -> Slots:
    """ND4J takes all three numbers as inputs, or none."""
    wanted = _linspace_dtype(start, stop, dtype)
    is_implied = dtype is None and wanted == _first_dtype(start, stop)
    if not any(hasattr(argument, "dtype") for argument in (start, stop, num)):
        return Slots((), [num], [start, stop], d_args=[] if is_implied else [wanted])
    return Slots(
        [start, stop, num], d_args=[] if is_implied and hasattr(start, "dtype") else [wanted]
    )


def _mask_steps(lengths: Array, max_length: int | None, grow: bool) -> int:
    if max_length is None or grow:
        return max(int(lengths.max(initial=0)), max_length or 0)
    return max_length


def sequence_mask(lengths: Array, max_length: int | None, dtype: DType, grow: bool) -> Array:
    steps = _mask_steps(lengths, max_length, grow)
    check_size(TensorSpec((steps, lengths.size), dtype))
    return (np.arange(steps) < lengths[..., None]).astype(dtype)


def sequence_mask_specs(
    lengths: TensorSpec, max_length: int | TensorSpec | None, dtype: DType, grow: bool
) -> TensorSpec:
    if isinstance(max_length, TensorSpec):
        steps = None
    elif lengths.value is None:
        steps = None if grow else max_length
    else:
        steps = _mask_steps(lengths.value, max_length, grow)
    return with_axis_inserted(TensorSpec(lengths.shape, dtype), -1, steps)


def sequence_mask_decode(slots: Slots) -> dict[str, Any]:
    max_length, code, *_ = (*slots.inputs[1:2], *slots.i_args, None, None)
    dtype = slots.get("d_args", 0) if code is None else code
    lengths, grow = slots.get("inputs", 0), slots.get("b_args", 0)
    return {"lengths": lengths, "max_length": max_length, "dtype": dtype, "grow": grow}


def sequence_mask_from_nd4j(max_length: Any = None, grow: bool | None = None) -> dict[str, Any]:
    return {"grow": True} if grow is None and max_length is not None else {}


def sequence_mask_encode(lengths: Any, max_length: Any, dtype: DType, grow: bool) -> Slots:
    if max_length is None:
        return Slots([lengths], d_args=[dtype])
    inputs, i_args = ([max_length], []) if is_variable(max_length) else ([], [max_length])
    return Slots([lengths, *inputs], i_args, b_args=[] if grow else [False], d_args=[dtype])
