"""The gradients of batch normalisation in training."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..nn.batch_norm import spread_shape, spread_statistic
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable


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


def batch_norm_bp_definition(
    x: Variable,
    mean: Variable,
    variance: Variable,
    gamma: Variable | None,
    beta: Variable | None,
    grad_output: Variable,
    axis: tuple[int, ...] | None,
    epsilon: float,
) -> tuple[Variable, Variable, Variable, Variable | None, Variable | None]:
    base, centre = catalogue.base, spread_statistic(mean, x, axis)

    def total(values: Variable) -> Variable:
        return catalogue.grad.add_bp(centre, values, values).grad_x

    count = total(base.ones_like(x))
    factors = spread_statistic(catalogue.math.rsqrt(variance + epsilon), x, axis)
    scores = (x - centre) * factors
    grad_beta, grad_gamma = total(grad_output), total(grad_output * scores)
    through_statistics = grad_beta + (scores - total(scores) / count) * grad_gamma
    grad_x = (grad_output - through_statistics / count) * factors
    return (
        grad_x if gamma is None else grad_x * spread_statistic(gamma, x, axis),
        base.zeros_like(mean),
        base.zeros_like(variance),
        None if gamma is None else base.reshape_as(grad_gamma, mean),
        None if beta is None else base.reshape_as(grad_beta, mean),
    )
