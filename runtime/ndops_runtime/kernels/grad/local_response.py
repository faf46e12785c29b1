"""The gradient of local response normalisation."""

import numpy as np

from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..cnn.local_response import check_images, neighbour_sums
from ..precision import wider_on_overflow


@wider_on_overflow
def local_response_normalization_bp(
    x: Array, grad_output: Array, depth: int, bias: float, alpha: float, beta: float
) -> Array:
    same_shape(grad_output.shape, check_images(x.shape, depth), "grad_output")
    base = bias + alpha * neighbour_sums(x * x, depth)
    direct = grad_output / base**beta
    return np.asarray(direct - 2 * alpha * beta * x * neighbour_sums(direct * x / base, depth))


def local_response_normalization_bp_specs(
    x: TensorSpec, grad_output: TensorSpec, depth: int
) -> TensorSpec:
    shape = check_images(x.dims(4, "x"), depth)
    return TensorSpec(same_shape(grad_output.shape, shape, "grad_output"), x.dtype)
