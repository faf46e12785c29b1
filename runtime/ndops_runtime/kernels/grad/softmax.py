"""The gradients of softmax and its logarithm."""

import numpy as np

from ...values.types import Array
from ..nn.softmax import softmax
from ..numerics.accurate_sums import accurate_sum
from ..numerics.axes import axes_of
from ..numerics.precision import in_float32


@np.errstate(under="ignore")
def through_softmax(probabilities: Array, grad: Array, axis: int) -> Array:
    """Turn the gradient of a softmax's `probabilities` into that of its scores."""
    result = probabilities * grad
    result -= probabilities * accurate_sum(result, axes_of(result, [axis]), keepdims=True)
    return result


@in_float32
def softmax_bp(x: Array, grad_output: Array, axis: int) -> Array:
    return through_softmax(softmax(x, axis), np.broadcast_to(grad_output, x.shape), axis)


@in_float32
def log_softmax_bp(x: Array, grad_output: Array, axis: int) -> Array:
    grad = np.broadcast_to(grad_output, x.shape)
    return np.asarray(
        grad - softmax(x, axis) * accurate_sum(grad, axes_of(x, [axis]), keepdims=True)
    )
