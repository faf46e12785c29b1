"""Batch normalisation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.slots import Slots
from ...values.dtypes import FLOAT32
from ...values.specs import TensorSpec, same_shape, sorted_axes
from ...values.types import Array
from ..numerics.blocks import broadcast_blocks
from ..numerics.precision import in_float32, wider_on_overflow
from .channels import along, by_channel, channel_sums

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients

DataFormat: TypeAlias = Literal["NHWC", "NCHW"]
_LEAST_EPSILON = 1.001e-5


def check_statistics(
    x: Array | TensorSpec, axis: tuple[int, ...] | None, **statistics: Array | TensorSpec | None
) -> None:
    if axis == ():
        raise ValueError("axis must name at least one axis")
    if x.shape is None:
        return
    axes = sorted_axes(axis or (-1,), len(x.shape))
    spread = tuple(size if at in axes else 1 for at, size in enumerate(x.shape))
    expected = spread if len(axis or ()) > 1 else (x.shape[axes[0]],)
    for name, statistic in statistics.items():
        if statistic is not None:
            same_shape(statistic.shape, expected, name)


def spread_shape(x: Array, axis: tuple[int, ...] | None) -> list[int]:
    """The shape in which a statistic broadcasts against `x`."""
    axes = sorted_axes(axis or (-1,), x.ndim)
    return [size if at in axes else 1 for at, size in enumerate(x.shape)]


@in_float32
def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    gamma: Array | None,
    beta: Array | None,
    axis: tuple[int, ...] | None,
    epsilon: float,
) -> Array:
    check_statistics(x, axis, mean=mean, variance=variance, gamma=gamma, beta=beta)
    shape = spread_shape(x, axis)
    factors = (1 if gamma is None else gamma) / np.sqrt(variance + epsilon)
    shifts = () if beta is None else (beta.reshape(shape),)
    return broadcast_blocks(_rescaled, x, mean.reshape(shape), factors.reshape(shape), *shifts)


def _rescaled(
    x: Array, mean: Array, factors: Array, beta: Array | None = None, out: Array | None = None
) -> Array:
    result: Array = np.subtract(x, mean, out=out)
    result *= factors
    if beta is not None:
        result += beta
    return result


def batch_norm_specs(
    x: TensorSpec,
    mean: TensorSpec,
    variance: TensorSpec,
    gamma: TensorSpec | None,
    beta: TensorSpec | None,
    axis: tuple[int, ...] | None,
) -> TensorSpec:
    check_statistics(x, axis, mean=mean, variance=variance, gamma=gamma, beta=beta)
    return TensorSpec(x.shape, x.dtype)


def spread_statistic(statistic: Variable, x: Variable, axis: tuple[int, ...] | None) -> Variable:
    """In a graph: `statistic` in a shape that broadcasts against `x`."""
    return along(statistic, x, axis[0]) if axis and len(axis) == 1 else statistic


def batch_norm_definition(
    x: Variable,
    mean: Variable,
    variance: Variable,
    gamma: Variable | None,
    beta: Variable | None,
    axis: tuple[int, ...] | None,
    epsilon: float,
) -> Variable:
    factors = catalogue.math.rsqrt(variance + epsilon)
    factors = factors if gamma is None else factors * gamma
    scaled = (x - spread_statistic(mean, x, axis)) * spread_statistic(factors, x, axis)
    return scaled if beta is None else scaled + spread_statistic(beta, x, axis)


def batch_norm_gradient(
    grad: Variable,
    x: Variable,
    mean: Variable,
    variance: Variable,
    gamma: Variable | None,
    axis: tuple[int, ...] | None,
    epsilon: float,
) -> Gradients:
    zeros = catalogue.base.zeros_like(mean)
    gain = catalogue.base.ones_like(mean) if gamma is None else gamma
    # The _bp op's other gradients hold only for the batch's own statistics.
    sums = catalogue.grad.batch_norm_bp(
        x, mean, variance, grad, gain, zeros, axis=axis, epsilon=epsilon
    )
    grad_gamma, grad_beta = cast("Variable", sums.grad_gamma), cast("Variable", sums.grad_beta)
    return {
        "x": catalogue.nn.batch_norm(grad, zeros, variance, gamma, axis=axis, epsilon=epsilon),
        "mean": -gain * grad_beta * (variance + epsilon) ** -0.5,
        "variance": -0.5 * gain * grad_gamma / (variance + epsilon),
        "gamma": grad_gamma,
        "beta": grad_beta,
    }


@wider_on_overflow
def _by_own_statistics(
    images: Array, scale: Array, channels_first: bool, epsilon: float
) -> tuple[Array, Array, Array]:
    """Normalize and scale a batch. Also return its mean and its unbiased variance."""
    count = max(images.size // max(len(scale), 1), 1)
    mean = channel_sums(images, channels_first) / count
    result = images - by_channel(mean, images, channels_first)
    squares = channel_sums(np.square(result), channels_first)
    result *= by_channel(scale / np.sqrt(squares / count + epsilon), images, channels_first)
    return result, mean, squares / max(count - 1, 1)


def fused_batch_norm(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array | None,
    variance: Array | None,
    data_format: DataFormat,
    training: bool | None,
    epsilon: float,
) -> tuple[Array, Array, Array]:
    first = data_format == "NCHW"
    wide = np.promote_types(*(np.promote_types(array.dtype, FLOAT32) for array in (x, scale)))
    images = x.astype(wide, copy=False)
    batch_mean, batch_variance = np.zeros((2, len(scale)), scale.dtype)
    gain = scale.astype(wide)
    if mean is None or variance is None:
        result, batch_mean[...], batch_variance[...] = _by_own_statistics(
            images, gain, first, epsilon
        )
    else:
        result = images - by_channel(mean.astype(wide), x, first)
        result *= by_channel(gain / np.sqrt(variance.astype(wide) + epsilon), x, first)
    result += by_channel(offset.astype(wide), x, first)
    return result.astype(x.dtype, copy=False), batch_mean, batch_variance


def fused_batch_norm_from_nd4j(training: bool = True, epsilon: float = 0.001) -> dict[str, Any]:
    """ND4J ignores the given statistics in training, and has a lower limit for epsilon."""
    unused = {"mean": None, "variance": None} if training else {}
    return {"training": training, "epsilon": max(epsilon, _LEAST_EPSILON), **unused}


def fused_batch_norm_encode(
    x: Any, scale: Any, offset: Any, mean: Any, variance: Any, data_format: int, epsilon: float
) -> Slots:
    statistics = [] if mean is None else [mean, variance]
    return Slots([x, scale, offset, *statistics], [data_format, mean is None], [epsilon])


def fused_batch_norm_gradient(
    grad: Variable,
    grad_batch_mean: Variable,
    grad_batch_variance: Variable,
    x: Variable,
    scale: Variable,
    mean: Variable | None,
    variance: Variable | None,
    data_format: DataFormat,
    epsilon: float,
    batch_mean: Variable,
) -> Gradients:
    wide = np.promote_types(scale.dtype, FLOAT32)  # a batch's size and squares overflow 16 bits

    def widened(tensor: Variable) -> Variable:
        return tensor if tensor.dtype == wide else catalogue.base.cast(tensor, wide)

    x, grad, scale, batch_mean = map(widened, (x, grad, scale, batch_mean))
    axis, others = (1, (0, 2, 3)) if data_format == "NCHW" else (3, (0, 1, 2))
    if mean is not None and variance is not None:
        found = dict(
            batch_norm_gradient(grad, x, widened(mean), widened(variance), scale, (axis,), epsilon)
        )
        return {"scale": found.pop("gamma"), "offset": found.pop("beta"), **found}

    def spread(vector: Variable) -> Variable:
        return vector[:, None, None] if axis == 1 else vector

    centred = x - spread(batch_mean)
    count = catalogue.base.cast(
        catalogue.math.divide(catalogue.base.size(x), catalogue.base.size(scale)), scale.dtype
    )
    biased = catalogue.math.reduce_mean(centred * centred, others)
    own = catalogue.grad.batch_norm_bp(
        x, batch_mean, biased, grad, scale, scale, axis=axis, epsilon=epsilon
    )
    through_mean = spread(widened(grad_batch_mean) / count)
    freedom = catalogue.math.maximum(count - 1, 1)
    through_variance = centred * spread(2 * widened(grad_batch_variance) / freedom)
    return {
        "x": own.grad_x + through_mean + through_variance,
        "scale": own.grad_gamma,
        "offset": own.grad_beta,
        "mean": None,
        "variance": None,
    }
