"""Ops that extend a tensor at its edges."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ...values.convert import checked_cast
from ...values.specs import (
    Shape,
    TensorSpec,
    same_shape,
    same_size,
    total,
)
from ...values.types import Array, Scalar
from ..arguments.checks import check_unused
from ..arguments.whole_numbers import check_whole, round_options

Mode: TypeAlias = Literal["constant", "reflect", "symmetric"]


def _padded_shape(shape: Shape, paddings: Array, mode: Mode) -> Shape:
    same_shape(paddings.shape, (len(shape), 2), "paddings")
    for size, ends in zip(shape, paddings.tolist(), strict=True):
        if min(ends) < 0:
            raise ValueError(f"paddings must not be negative, and holds {min(ends)}")
        if mode == "constant" or size is None:
            continue
        mirrored = max(size - 1, 0) if mode == "reflect" else size  # "reflect" skips the edge
        if max(ends) > mirrored:
            raise ValueError(
                f"an axis of size {size} is too short for {mode} padding of {max(ends)}"
            )
    return tuple(total([size, *ends]) for size, ends in zip(shape, paddings.tolist(), strict=True))


def pad(x: Array, paddings: Array, value: Scalar, mode: Mode) -> Array:
    check_unused(pad_from_nd4j(mode), f"in the mode {mode!r}", value=value)
    shape = [size or 0 for size in _padded_shape(x.shape, paddings, mode)]
    if mode != "constant":
        result = np.empty(shape, x.dtype)
    elif x.dtype.kind == "U":
        text = np.asarray(str(value) if value else "")  # the zero of strings is the empty one
        result = np.full(shape, text, np.result_type(x, text))
    else:
        check_whole(x.dtype, value=value)
        result = np.full(shape, checked_cast(value, x.dtype))
    starts = paddings[:, 0].tolist()
    inside = tuple(slice(start, start + size) for start, size in zip(starts, x.shape, strict=True))
    result[inside] = x
    for axis, part in enumerate(inside):
        if mode != "constant" and shape[axis] > x.shape[axis]:
            # Later axes are still unpadded, and their turn fills the corners.
            lines = result[(slice(None),) * (axis + 1) + inside[axis + 1 :]].swapaxes(0, axis)
            own, skipped = lines[part], int(mode == "reflect")
            lines[: part.start] = own[skipped : skipped + part.start][::-1]
            lines[part.stop :] = own[::-1][skipped : skipped + len(lines) - part.stop]
    return result


def pad_nd4j_dtypes(x: Any, value: Any) -> dict[str, Any]:
    return round_options(x, value=value)


def pad_specs(x: TensorSpec, paddings: TensorSpec, mode: Mode) -> TensorSpec:
    rank = paddings.dims(2, "paddings")[0] if x.shape is None else len(x.shape)
    same_shape(paddings.shape, (rank, 2), "paddings")
    if rank is not None and (ends := paddings.elements):
        sizes = zip(x.dims(rank, "x"), ends[::2], ends[1::2], strict=True)
        return TensorSpec(tuple(map(total, sizes)), x.dtype)
    if rank is None or paddings.value is None:
        return TensorSpec(None if rank is None else (None,) * rank, x.dtype)
    return TensorSpec(_padded_shape(x.dims(rank, "x"), paddings.value, mode), x.dtype)


def pad_from_nd4j(mode: Mode = "constant") -> dict[str, int]:
    return {} if mode == "constant" else {"value": 0}


def mirror_pad(x: Array, paddings: Array, mode: Mode) -> Array:
    if x.ndim < 2:
        x, paddings = x.reshape(-1), paddings.reshape(1, 2)
    return pad(x, paddings, 0, mode)


def mirror_pad_specs(x: TensorSpec, paddings: TensorSpec, mode: Mode) -> TensorSpec:
    if x.shape is None:
        return TensorSpec(None, x.dtype)
    if len(x.shape) > 1:
        return pad_specs(x, paddings, mode)
    same_size(paddings.size, 2, "the number of paddings and of a vector's ends")
    if paddings.value is None:
        return TensorSpec((None,), x.dtype)
    return TensorSpec(_padded_shape((x.size,), paddings.value.reshape(1, 2), mode), x.dtype)
