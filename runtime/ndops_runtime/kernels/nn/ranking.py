"""Ops that rank the elements along the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...dtypes import INT64
from ...specs import Shape, TensorSpec
from ...types import Array
from ..precision import in_float32
from ..routing import positions_of, routed_back

if TYPE_CHECKING:
    from ...graph.variable import Variable
    from ...op import Gradients


def _check_k(shape: Shape, k: int | None) -> None:
    if not shape:
        raise ValueError("x must have at least one axis")
    if k is not None and not 1 <= k <= (k if shape[-1] is None else shape[-1]):
        raise ValueError(f"k must be from 1 to the size of the last axis, {shape[-1]}, not {k}")


@in_float32
def top_k(x: Array, k: int, sorted: bool) -> tuple[Array, Array]:
    _check_k(x.shape, k)
    if k == 1:
        indices = x.argmax(-1, keepdims=True)
    else:
        # Sorting the mirror image puts the first of equal elements on top.
        indices = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., : -k - 1 : -1]
        if not sorted:
            indices.sort()
    return np.take_along_axis(x, indices, -1), indices.astype(INT64, copy=False)


def top_k_specs(x: TensorSpec, k: int | TensorSpec) -> list[TensorSpec]:
    count = None if isinstance(k, TensorSpec) else k
    _check_k((None,) if x.shape is None else x.shape, count)
    shape = None if x.shape is None else (*x.shape[:-1], count)
    return [TensorSpec(shape, x.dtype), TensorSpec(shape, INT64)]


def top_k_gradient(grad_values: Variable, x: Variable, indices: Variable) -> Gradients:
    return {"x": routed_back(grad_values, x, positions_of(x)[..., :1] + indices)}
