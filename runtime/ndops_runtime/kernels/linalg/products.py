"""Products of matrices and tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.descriptor import Descriptor
from ...signature.nd4j_dtypes import dtype_of
from ...signature.slots import Slots
from ...values.convert import is_weak
from ...values.dtypes import FLOAT32, common, common_in_nd4j, is_float, is_half
from ...values.specs import (
    Shape,
    Size,
    TensorSpec,
    broadcast_shapes,
    same_shape,
    same_size,
)
from ...values.types import Array, DType
from ..arguments.axis_specs import distinct_axes
from ..arguments.whole_numbers import check_whole
from ..numerics.blocks import BLOCK, unbuffered_rows
from ..numerics.precision import in_float32, multiply_as_floats

Axes = Sequence[int]

# BLAS's codes for a matrix that is read by columns, and by rows.
_BY_COLUMNS, _BY_ROWS = 111, 112
_MANY_FACTORS = 256
_MANY_INTEGER_PAIRS = 2**21


def matmul(
    x: Array,
    y: Array,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
    alpha: float,
    beta: float,
    dtype: DType | None = None,
) -> Array:
    is_plain = (
        alpha == 1.0 and dtype is None and not (transpose_x or transpose_y or transpose_result)
    )
    if is_plain and x.ndim == 2 == y.ndim and x.itemsize != 2:
        return x.dot(y) if x.size < _MANY_FACTORS else _product(x, y)
    if dtype is None:
        dtype = x.dtype
        if alpha != 1:
            check_whole(dtype, alpha=alpha)
    if is_half(x.dtype):  # @in_float32 would double the cost of a small call
        x, y = x.astype(FLOAT32), y.astype(FLOAT32)
    if transpose_x and x.ndim > 1:
        x = x.mT
    if transpose_y and y.ndim > 1:
        y = y.mT
    product = _product(x, y)
    if transpose_result and x.ndim > 1 and y.ndim > 1:
        product = product.mT
    if alpha != 1:
        product = product * alpha
    return product if product.dtype is dtype else product.astype(dtype, copy=False)


def _product(x: Array, y: Array) -> Array:
    if x.size >= _MANY_FACTORS:
        if x.dtype.kind in "iu" and x.size * y.size >= _MANY_INTEGER_PAIRS:
            return multiply_as_floats(np.matmul, x, y, x.shape[-1])
        if x.ndim > 1 and x.shape[-1:] == (1,) == y.shape[-2:-1] and x.size * y.size >= BLOCK:
            with unbuffered_rows(y.shape[-1]):
                return np.multiply(x, y)  # an outer product, on which BLAS is slow
    product: Array = x.dot(y) if x.ndim == 2 >= y.ndim > 0 else np.matmul(x, y)
    return product


def matmul_into(result: Array, output: Array, beta: float) -> Array:
    """What `execute` stores in an output that the caller supplied."""
    return result + beta * output if beta else result


def matmul_nd4j_dtypes(x: Any, y: Any, alpha: float, dtype: DType | None) -> dict[str, Any]:
    """ND4J drops the fraction of the product, not that of `alpha`."""
    if dtype is not None or not alpha % 1:
        return {}
    shared = common_in_nd4j([(dtype_of(one), is_weak(one)) for one in (x, y)], "numbers")
    return {} if is_float(shared) else {"dtype": shared}


def _transposed_shape(shape: Shape, transpose: bool) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if transpose and len(shape) > 1 else shape


def matmul_specs(
    x: Array | TensorSpec,
    y: Array | TensorSpec,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
    dtype: DType | None = None,
) -> TensorSpec:
    dtype = x.dtype if dtype is None else dtype
    if () in (x.shape, y.shape):
        raise ValueError("x and y must have at least one axis each")
    if x.shape is None or y.shape is None:
        return TensorSpec(None, dtype)
    left, right = _transposed_shape(x.shape, transpose_x), _transposed_shape(y.shape, transpose_y)
    same_size(left[-1], right[-2:][0], "the columns of x and the rows of y")
    matrix = left[-2:-1] + (right[-1:] if len(right) > 1 else ())
    batch = broadcast_shapes(left[:-2], right[:-2]) or ()
    return TensorSpec(batch + _transposed_shape(matrix, transpose_result), dtype)


def tensordot_shape(x: Shape | None, y: Shape | None, x_axes: Axes, y_axes: Axes) -> Shape | None:
    same_size(len(x_axes), len(y_axes), "the lengths of x_axes and y_axes")
    if x is None or y is None:
        return None
    of_x, of_y = distinct_axes(x_axes, len(x)), distinct_axes(y_axes, len(y))
    for left, right in zip(of_x, of_y, strict=True):
        same_size(x[left], y[right], f"axis {left} of x and axis {right} of y")
    return (
        *(size for at, size in enumerate(x) if at not in of_x),
        *(size for at, size in enumerate(y) if at not in of_y),
    )


@in_float32
def tensordot(x: Array, y: Array, x_axes: Axes, y_axes: Axes) -> Array:
    tensordot_shape(x.shape, y.shape, x_axes, y_axes)
    multiply = functools.partial(np.tensordot, axes=(x_axes, y_axes))
    if x.dtype.kind in "iu" and x.size * y.size >= _MANY_INTEGER_PAIRS:
        return multiply_as_floats(multiply, x, y, min(x.size, y.size))
    return multiply(x, y)


def tensordot_specs(x: TensorSpec, y: TensorSpec, x_axes: Axes, y_axes: Axes) -> TensorSpec:
    return TensorSpec(tensordot_shape(x.shape, y.shape, x_axes, y_axes), x.dtype)


def tensordot_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """Each list of axes follows its own length."""
    found = dict(zip(descriptor.inputs, slots.inputs, strict=False))
    rest = tuple(slots.i_args)
    for name in ("x_axes", "y_axes"):
        if not rest or not 0 <= rest[0] < len(rest):
            raise ValueError(f"the iArgs must hold the length of {name}, and then that many axes")
        found[name], rest = rest[1 : 1 + rest[0]], rest[1 + rest[0] :]
    return found


def tensordot_encode(x: Any, y: Any, x_axes: Axes, y_axes: Axes, grad_output: Any = None) -> Slots:
    inputs = [x, y] if grad_output is None else [x, y, grad_output]
    return Slots(inputs, [len(x_axes), *x_axes, len(y_axes), *y_axes])


def _common_matrix(matrices: Sequence[Array | TensorSpec], transpose: bool, name: str) -> Shape:
    shape: Shape = (None, None)
    for matrix in matrices:
        shape = same_shape(matrix.shape, shape, f"each of {name}") or shape
    return _transposed_shape(shape, transpose)


def gemm_sizes(
    xs: Sequence[Array | TensorSpec],
    ys: Sequence[Array | TensorSpec],
    transpose_x: bool,
    transpose_y: bool,
) -> tuple[Size, ...]:
    """M, N and K, then the strides of row-major factors and of a column-major product."""
    if not same_size(len(xs), len(ys), "the lengths of xs and ys"):
        raise ValueError("at least one pair of matrices is needed")
    rows, inner = _common_matrix(xs, transpose_x, "xs")
    other, columns = _common_matrix(ys, transpose_y, "ys")
    inner = same_size(inner, other, "the columns of xs and the rows of ys")
    return rows, columns, inner, inner, columns, rows


def pair_count(xs: Sequence[Any]) -> int:
    return len(xs)


def check_alpha(alpha: Array | TensorSpec | None, count: int) -> None:
    if alpha is not None and alpha.size not in (None, 1, count):
        raise ValueError(f"alpha must hold one number or {count}, not {alpha.size}")


def batched_gemm_nd4j_dtypes(xs: Any, ys: Any) -> dict[str, Any]:
    """The products have the dtype of `xs`."""
    if not (xs and ys) or (dtype := dtype_of(xs[0])) == dtype_of(ys[0]):
        return {}
    return {"ys": tuple(catalogue.base.cast(y, dtype) for y in ys)}


def batched_gemm_into(result: Array, output: Array, beta: Array | None) -> Array:
    if beta is None or not beta.any():
        return result
    if np.any(beta != beta.flat[0]):
        raise ValueError("beta must be the same for all of the outputs given")
    return matmul_into(result, output, float(beta.flat[0]))


def batched_gemm_specs(
    xs: list[TensorSpec],
    ys: list[TensorSpec],
    alpha: TensorSpec | None,
    transpose_x: bool,
    transpose_y: bool,
) -> list[TensorSpec]:
    shape = gemm_sizes(xs, ys, transpose_x, transpose_y)[:2]
    check_alpha(alpha, len(xs))
    dtype = common([(xs[0].dtype, False), (ys[0].dtype, False)], "floats")
    return [TensorSpec(shape, dtype)] * len(xs)


def batched_gemm_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """The inputs are alpha, beta, and then each list of matrices in turn."""
    _alpha, _beta, *lists = descriptor.inputs
    if len(slots.i_args) < 9:
        raise ValueError(f"9 iArgs are needed, not {len(slots.i_args)}")
    count = slots.i_args[8]
    same_size(
        len(slots.inputs), 2 + count * len(lists), "the inputs given and those that iArg 8 promises"
    )
    if len({tensor.dtype for tensor in slots.inputs if hasattr(tensor, "dtype")}) > 1:
        raise ValueError("all inputs must have one dtype")
    found = {"alpha": slots.inputs[0], "beta": slots.inputs[1]}
    for at, name in enumerate(lists):
        found[name] = list(slots.inputs[2 + at * count : 2 + (at + 1) * count])
    for name, code in zip(("transpose_x", "transpose_y"), slots.i_args, strict=False):
        if code not in (0, 1, _BY_COLUMNS, _BY_ROWS):
            raise ValueError(f"{name} must be 0, 1, {_BY_COLUMNS} or {_BY_ROWS}, not {code}")
        found[name] = code == 1
    return found


def batched_gemm_encode(
    xs: Sequence[Any],
    ys: Sequence[Any],
    alpha: Any,
    beta: Any,
    transpose_x: bool,
    transpose_y: bool,
    sizes: Sequence[int],
    grad_outputs: Sequence[Any] = (),
) -> Slots:
    def per_pair(factor: Any, default: int) -> Any:
        factor = np.asarray(default) if factor is None else factor
        if not isinstance(factor, np.ndarray):
            return factor
        return np.broadcast_to(factor.ravel(), len(xs)).astype(xs[0].dtype)

    codes = [1 if transpose else _BY_ROWS for transpose in (transpose_x, transpose_y)]
    return Slots(
        [per_pair(alpha, 1), per_pair(beta, 0), *xs, *ys, *grad_outputs], [*codes, *sizes, len(xs)]
    )


@in_float32
def cross(x: Array, y: Array) -> Array:
    return np.asarray(np.cross(x, y))
