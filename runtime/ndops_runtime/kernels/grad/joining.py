"""The gradients of ops that join tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import (
    TensorSpec,
    same_shape,
    same_size,
    spec_of,
)
from ...values.types import Array
from ..base.joining import concat_specs, dynamic_partition_specs

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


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


def dynamic_partition_bp(
    x: Array, partitions: Array, grad_outputs: list[Array], count: int
) -> tuple[Array, Array]:
    dynamic_partition_bp_specs(
        spec_of(x), spec_of(partitions), list(map(spec_of, grad_outputs)), count
    )
    result = np.zeros(x.shape, grad_outputs[0].dtype)
    for group, grad in enumerate(grad_outputs):
        result[partitions == group] = grad
    return result, partitions.copy()


def dynamic_partition_bp_specs(
    x: TensorSpec, partitions: TensorSpec, grad_outputs: list[TensorSpec], count: int
) -> list[TensorSpec]:
    same_size(len(grad_outputs), count, "the number of grad_outputs and count")
    for grad, group in zip(
        grad_outputs, dynamic_partition_specs(x, partitions, count), strict=True
    ):
        same_shape(grad.shape, group.shape, "each of grad_outputs")
    return [TensorSpec(x.shape, grad_outputs[0].dtype), partitions]


def dynamic_partition_bp_gradient(grad: Variable, partitions: Variable, count: int) -> Gradients:
    return {"x": None, "grad_outputs": stock.base.dynamic_partition(grad, partitions, count)}
