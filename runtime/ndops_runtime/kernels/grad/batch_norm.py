"""The gradients of batch normalisation in training."""

import numpy as np

from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..broadcasting import summed_to
from ..nn.batch_norm import check_statistics, spread_shape
from ..precision import in_float32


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
    check_statistics(x, axis, mean=mean, variance=variance, gamma=gamma, beta=beta)
    same_shape(grad_output.shape, x.shape, "grad_output")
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


def batch_norm_bp_specs(
    x: TensorSpec,
    mean: TensorSpec,
    variance: TensorSpec,
    gamma: TensorSpec | None,
    beta: TensorSpec | None,
    grad_output: TensorSpec,
    axis: tuple[int, ...] | None,
) -> list[TensorSpec]:
    check_statistics(x, axis, mean=mean, variance=variance, gamma=gamma, beta=beta)
    same_shape(grad_output.shape, x.shape, "grad_output")
    return [each for each in (x, mean, variance, gamma, beta) if each is not None]
