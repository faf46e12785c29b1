"""Gradients of ops that keep part of a matrix."""

from ...values.specs import TensorSpec
from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..linalg.diagonals import triu, triu_specs
from .products import broadcast_grad_output, check_grad_output


def triu_bp(x: Array, grad_output: Array, k: int) -> Array:
    result = triu_specs(TensorSpec(x.shape, x.dtype))
    return summed_to(triu(broadcast_grad_output(grad_output, result.shape), k), x.shape)


def triu_bp_specs(x: TensorSpec, grad_output: TensorSpec) -> TensorSpec:
    check_grad_output(grad_output.shape, triu_specs(x).shape)
    return x
