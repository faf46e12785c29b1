"""The gradients of ops that join tensors."""

from __future__ import annotations

import numpy as np

from ...specs import TensorSpec, same_shape, spec_of
from ...types import Array
from ..base.joining import concat_specs


def concat_bp(xs: list[Array], grad_output: Array, axis: int) -> list[Array]:
    concat_bp_specs(list(map(spec_of, xs)), spec_of(grad_output), axis)
    ends = np.cumsum([x.shape[axis] if x.ndim else 1 for x in xs])
    parts = np.split(grad_output, ends[:-1], axis)
    return [part.reshape(x.shape) for part, x in zip(parts, xs, strict=True)]


def concat_bp_specs(
    xs: list[TensorSpec], grad_output: TensorSpec, axis: int | TensorSpec
) -> list[TensorSpec]:
    same_shape(grad_output.shape, concat_specs(xs, axis).shape, "grad_output")
    return [TensorSpec(x.shape, grad_output.dtype) for x in xs]
