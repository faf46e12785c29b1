"""The gradients of batch normalisation in training."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..nn.batch_norm import spread_shape
from ..numerics.precision import in_float32


@in_float32
def batch_norm_bp(
    x: Array,
    mean: Array,
    variance: Array,
    gamma: Array | None,
    beta: Array | None,
    grad_output: Array,
    axis: tuple[int, ...] | None,
    epsilon: float,
) -> tuple[Array, Array, Array, Array | None, Array | None]:
    shape = tuple(spread_shape(x, axis))
    share = mean.size / max(x.size, 1)
    factors = 1 / np.sqrt(variance.reshape(shape) + epsilon)
    scores = (x - mean.reshape(shape)) * factors
    grad_beta = summed_to(grad_output, shape)
    grad_gamma = summed_to(grad_output * scores, shape)
    # As ND4J does, allow for a mean that is not quite the batch's.
    scores -= summed_to(scores, shape) * share
    grad_x = grad_output - grad_beta * share
    grad_x -= scores * (grad_gamma * share)
    grad_x *= factors if gamma is None else factors * gamma.reshape(shape)
    return (
        grad_x,
        np.zeros_like(mean),
        np.zeros_like(variance),
        None if gamma is None else grad_gamma.reshape(mean.shape),
        None if beta is None else grad_beta.reshape(mean.shape),
    )
