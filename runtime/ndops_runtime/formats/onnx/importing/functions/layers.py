"""Normalizations, and other layers with weights."""

from __future__ import annotations

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values.types import DType
from ....conversion import tools
from ....importing.context import current_import


def layer_normalization(
    X: Variable, scale: Variable, B: Variable | None, axis: int, epsilon: float, stash_type: DType
) -> list[Variable]:
    math = catalogue.math
    axes = [-1] if axis == -1 else list(range(tools.from_front(axis, X) - tools.rank_of(X), 0))
    wide = X if X.dtype.itemsize >= stash_type.itemsize else tools.tensor(X, stash_type)
    factors = (scale,) if B is None else (scale, B)
    width = None if X.shape is None else X.shape[-1]
    is_plain = axes == [-1] and all(
        one.ndim == 1 and (one.shape != (1,) or width == 1) for one in factors
    )
    if is_plain and tools.output_count() < 2:
        return [catalogue.nn.layer_norm(X, scale, B, epsilon=epsilon)]
    mean, variance = math.moments(wide, axes, keepdims=True)
    factor = math.rsqrt(variance + epsilon)
    scaled = tools.tensor((wide - mean) * factor, X.dtype) * scale
    statistics = [tools.tensor(statistic, stash_type) for statistic in (mean, factor)]
    return [scaled if B is None else scaled + B, *statistics]


def batch_normalization(
    X: Variable, statistics: list[Variable], epsilon: float, spatial: bool = True
) -> Variable:
    """`statistics` are the mean, variance, scale and offset. A vector is one channel."""
    if X.ndim == 1:
        channels = [catalogue.base.reshape(one, [1]) for one in statistics]
        return batch_normalization(X[:, None], channels, epsilon)[:, 0]
    axes = [1] if spatial else tools.count_up(1, tools.rank_of(X))
    mean, variance, scale, offset = (one[None] if len(axes) > 1 else one for one in statistics)
    return catalogue.nn.batch_norm(X, mean, variance, scale, offset, axis=axes, epsilon=epsilon)


def prelu(X: Variable, slope: Variable) -> Variable:
    """The slope is a weight even if it is a single number."""
    return catalogue.base.select(X < 0, X * current_import().hints.with_role(slope, None), X)


def local_response(X: Variable, size: int, alpha: float, beta: float, bias: float) -> Variable:
    """ND4J's op takes images with their channels last, and a window of an odd size."""
    if size % 2 and X.ndim == 4:
        damped = catalogue.cnn.local_response_normalization(
            tools.moved_axis(X, 1, 3), depth=size // 2, bias=bias, alpha=alpha / size, beta=beta
        )
        return tools.moved_axis(damped, 3, 1)
    base, channels = catalogue.base, tools.scalar(catalogue.base.size_at(X, 1))
    positions = tools.steps(channels)
    offsets = positions[:, None] - positions
    is_near = (offsets >= -((size - 1) // 2)) & (offsets <= size // 2)
    squares = tools.moved_axis(catalogue.math.square(X), 1, -1)
    sums = tools.moved_axis(squares @ base.cast(is_near, X.dtype), -1, 1)
    return X / (sums * (alpha / size) + bias) ** beta
