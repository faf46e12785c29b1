"""The gradients of arithmetic that broadcasts."""

from ...specs import TensorSpec, broadcast_shapes
from ...types import Array
from ..broadcasting import summed_to


def broadcast_bp_specs(x: TensorSpec, y: TensorSpec, grad_output: TensorSpec) -> list[TensorSpec]:
    broadcast_shapes(x.shape, y.shape, grad_output.shape)
    return [x, y]


def add_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return summed_to(grad_output, x.shape), summed_to(grad_output, y.shape)
