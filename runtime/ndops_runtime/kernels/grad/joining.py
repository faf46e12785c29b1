"""The gradients of ops that join tensors."""

from __future__ import annotations

import numpy as np

from ...values.specs import (
    TensorSpec,
    same_shape,
    same_size,
    spec_of,
)
from ...values.types import Array
from ..base.joining import dynamic_partition_specs


def concat_bp(xs: list[Array], grad_output: Array, axis: int) -> list[Array]:
    ends = np.cumsum([x.shape[axis] if x.ndim else 1 for x in xs])
    parts = np.split(grad_output, ends[:-1], axis)
    return [part.reshape(x.shape) for part, x in zip(parts, xs, strict=True)]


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
