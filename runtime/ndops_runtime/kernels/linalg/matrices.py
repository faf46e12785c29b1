"""Shape checks and small steps that the ops on batches of matrices share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import Shape, Size, TensorSpec, same_size
from ...values.types import Array

if TYPE_CHECKING:
    from ...core.variable import Variable

# Products such as `a @ d @ a.T` are symmetric only up to rounding.
_ASYMMETRY = 1e-4


def matrix_shape(shape: Shape, name: str = "x") -> tuple[Shape, Size, Size]:
    """The batch axes, the rows and the columns."""
    if len(shape) < 2:
        raise ValueError(f"{name} must have at least 2 axes, not shape {shape}")
    return shape[:-2], shape[-2], shape[-1]


def square_shape(shape: Shape, name: str = "x") -> tuple[Shape, Size]:
    """The batch axes and the size of a side."""
    batch, rows, columns = matrix_shape(shape, name)
    return batch, same_size(rows, columns, f"the rows and columns of {name}")


def square_specs(x: TensorSpec) -> TensorSpec:
    if x.shape is None:
        return TensorSpec(None, x.dtype)
    batch, size = square_shape(x.shape)
    return TensorSpec((*batch, size, size), x.dtype)


def smaller(first: Size, second: Size) -> Size:
    return None if first is None or second is None else min(first, second)


def cholesky_factor(x: Array) -> Array:
    square_shape(x.shape)
    scale = np.abs(x).max((-2, -1), keepdims=True, initial=0)
    skew = x.mT - x
    if np.any(np.abs(skew) > _ASYMMETRY * scale):
        raise ValueError("x must be symmetric")
    return np.linalg.cholesky(x + skew / 2)


def rank_of(x: Variable) -> int:
    if x.ndim is None:
        raise ValueError("the gradient needs to know how many axes each input has")
    return x.ndim


def transposed(x: Variable) -> Variable:
    rank = rank_of(x)
    return stock.base.transpose(x, (*range(rank - 2), rank - 1, rank - 2))
