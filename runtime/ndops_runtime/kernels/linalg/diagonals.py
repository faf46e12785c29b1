"""Ops that make, read or keep the diagonals of matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values import dtypes
from ...values.specs import Shape, TensorSpec, product, same_shape
from ...values.types import Array, DType
from ..arguments.checks import check_size
from ..math.reductions import reduce_sum
from ..numerics.bit_selection import fast_where

# ND4J may put the memory order before eye's sizes, as a negated character code.
_C_ORDER, _F_ORDER = -ord("c"), -ord("f")


def _diag_shape(shape: Shape) -> Any:
    if len(shape) < 2 or (len(shape) == 2 and 1 in shape):
        return (product(shape),) * 2
    return None if len(shape) == 2 and None in shape else shape * 2


def diag(x: Array) -> Array:
    shape = _diag_shape(x.shape)
    return np.diagflat(x).reshape(shape)


def diag_specs(x: TensorSpec) -> TensorSpec:
    return TensorSpec(None if x.shape is None else _diag_shape(x.shape), x.dtype)


def _half_shape(shape: Shape) -> Any:
    half = len(shape) // 2
    return same_shape(shape[half:], shape[:half], "the second half of x's axes")


def diag_part(x: Array) -> Array:
    shape = _half_shape(x.shape)
    return x.ravel()[:: math.prod(shape) + 1].reshape(shape).copy()


def diag_part_specs(x: TensorSpec) -> TensorSpec:
    return TensorSpec(None if x.shape is None else _half_shape(x.shape), x.dtype)


def _write_diagonal(matrices: Array, diagonal: Array | int) -> Array:
    steps = np.arange(min(matrices.shape[-2:]))
    matrices[..., steps, steps] = diagonal
    return matrices


def matrix_diag(x: Array) -> Array:
    return _write_diagonal(np.zeros((*x.shape, x.shape[-1]), x.dtype), x)


def matrix_diag_part(x: Array) -> Array:
    return x.diagonal(0, -2, -1).copy()


def matrix_set_diag(x: Array, diagonal: Array) -> Array:
    return _write_diagonal(x.copy(), diagonal)


def trace(x: Array, dtype: DType | None) -> Array:
    return reduce_sum(x.diagonal(0, -2, -1), (-1,), False, dtype)


def eye(rows: int, columns: int | None, batch_shape: Sequence[int] | None, dtype: DType) -> Array:
    shape = (*(batch_shape or ()), rows, rows if columns is None else columns)
    return _write_diagonal(np.zeros(shape, dtype), 1)


def _eye_sizes(inputs: Sequence[Any]) -> tuple[list[Any], Any]:
    """Join the inputs into one list of sizes, as ND4J does. Also return a fed batch shape."""
    sizes: list[Any] = []
    for at, tensor in enumerate(inputs):
        value = tensor.spec.value if is_variable(tensor) else tensor
        if value is not None:
            sizes += np.ravel(value).tolist()
        elif len(sizes) == 2 and at == len(inputs) - 1:
            return sizes, tensor
        elif len(sizes) < 2 and tensor.spec.size == 1:
            sizes.append(tensor)
        else:
            raise ValueError("sizes that share an input with rows or columns must be known")
    return sizes, None


def eye_decode(slots: Slots) -> dict[str, Any]:
    sizes, batch = _eye_sizes(slots.inputs) if slots.inputs else (list(slots.i_args), None)
    if sizes and isinstance(sizes[0], int) and sizes[0] in (_C_ORDER, _F_ORDER):
        del sizes[0]
    return {
        **dict(zip(("rows", "columns"), sizes, strict=False)),
        "batch_shape": (tuple(sizes[2:]) or None) if batch is None else batch,
        "dtype": int(slots.t_args[0]) if slots.t_args else slots.get("d_args", 0),
    }


def eye_encode(rows: Any, columns: Any, batch_shape: Any, dtype: DType) -> Slots:
    sizes = [rows, rows if columns is None else columns]
    t_args = [dtypes.code_of(dtype)]
    if not any(map(is_variable, (*sizes, batch_shape))):
        return Slots(i_args=[*sizes, *(batch_shape or ())], t_args=t_args)
    inputs = [size if is_variable(size) else (size,) for size in sizes]
    return Slots(inputs if batch_shape is None else [*inputs, batch_shape], t_args=t_args)


def tri(rows: int, columns: int | None, k: int, dtype: DType) -> Array:
    columns = rows if columns is None else columns
    check_size(TensorSpec((rows, columns), dtype))
    return np.tri(rows, columns, k, bool).astype(dtype)


def tri_encode(rows: int, columns: int | None, k: int, dtype: DType) -> Slots:
    return Slots(i_args=[rows, rows if columns is None else columns, k], d_args=[dtype])


def triu(x: Array, k: int) -> Array:
    rows, columns = (x.shape * 2)[-2:]
    return _on_diagonals(x, np.arange(-rows, columns) >= k, rows, columns)


def _on_diagonals(x: Array, is_kept: Array, rows: int, columns: int) -> Array:
    """`x` with zeros on the other diagonals. `is_kept` starts `rows` below the main one."""
    # Each row's mask is the one above it, moved one place to the right.
    mask = np.ndarray((rows, columns), bool, is_kept, rows, (-1, 1))
    return fast_where(mask, x, np.zeros((), x.dtype))


def triu_specs(x: TensorSpec) -> TensorSpec:
    return x if x.shape is None or len(x.shape) > 1 else TensorSpec(x.shape * 2, x.dtype)


def band_part(x: Array, lower: int, upper: int) -> Array:
    rows, columns = x.shape[-2:]
    offsets = np.arange(-rows, columns)
    kept = ((offsets >= -lower) | (lower < 0)) & ((offsets <= upper) | (upper < 0))
    return _on_diagonals(x, kept, rows, columns)
