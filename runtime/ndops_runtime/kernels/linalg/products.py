"""Products of matrices and tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...dtypes import FLOAT32, is_half
from ...specs import Shape, TensorSpec, broadcast_shapes, same_size
from ...stock import stock
from ...types import Array

if TYPE_CHECKING:
    from ...graph.variable import Variable
    from ...op import Gradients


def matmul(
    x: Array,
    y: Array,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
    alpha: float,
    beta: float,
) -> Array:
    dtype = x.dtype
    if dtype.itemsize == 2 and is_half(dtype):  # @in_float32 would double the cost of a small call
        x, y = x.astype(FLOAT32), y.astype(FLOAT32)
    product: Array = np.matmul(
        x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y
    )
    if transpose_result and x.ndim > 1 and y.ndim > 1:
        product = product.mT
    if alpha != 1:
        product = product * alpha
    return product if product.dtype is dtype else product.astype(dtype, copy=False)


def matmul_into(result: Array, output: Array, beta: float) -> Array:
    """What `execute` stores in an output that the caller supplied."""
    return result + beta * output if beta else result


def _swapped(shape: Shape, transpose: bool) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if transpose and len(shape) > 1 else shape


def matmul_specs(
    x: TensorSpec, y: TensorSpec, transpose_x: bool, transpose_y: bool, transpose_result: bool
) -> TensorSpec:
    if () in (x.shape, y.shape):
        raise ValueError("x and y must have at least one axis each")
    if x.shape is None or y.shape is None:
        return TensorSpec(None, x.dtype)
    left, right = _swapped(x.shape, transpose_x), _swapped(y.shape, transpose_y)
    same_size(left[-1], right[-2:][0], "the columns of x and the rows of y")
    matrix = left[-2:-1] + (right[-1:] if len(right) > 1 else ())
    batch = broadcast_shapes(left[:-2], right[:-2]) or ()
    return TensorSpec(batch + _swapped(matrix, transpose_result), x.dtype)


def matmul_gradient(
    grad: Variable,
    x: Variable,
    y: Variable,
    transpose_x: bool,
    transpose_y: bool,
    transpose_result: bool,
    alpha: float,
) -> Gradients:
    if x.ndim is None or y.ndim is None:
        raise ValueError("the gradient needs to know how many axes x and y have")
    left, right = x, y
    if y.ndim == 1:
        right, grad, transpose_y, transpose_result = y[:, None], grad[..., None], False, False
    if x.ndim == 1:
        left, grad, transpose_x, transpose_result = x[None], grad[..., None, :], False, False
    product = stock.linalg.matmul
    of_x = product(
        grad,
        right,
        transpose_x=transpose_result,
        transpose_y=not transpose_y,
        transpose_result=transpose_x,
        alpha=alpha,
    )
    of_y = product(
        left,
        grad,
        transpose_x=not transpose_x,
        transpose_y=transpose_result,
        transpose_result=transpose_y,
        alpha=alpha,
    )
    return {"x": of_x, "y": of_y[..., 0] if y.ndim == 1 else of_y}
