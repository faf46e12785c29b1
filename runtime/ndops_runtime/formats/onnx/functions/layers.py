"""Normalizations."""

from __future__ import annotations

from ....core.stock import stock
from ....core.variable import Variable
from ....values.types import DType
from ...importing import tools


def layer_normalization(
    X: Variable, scale: Variable, B: Variable | None, axis: int, epsilon: float, stash_type: DType
) -> list[Variable]:
    math = stock.math
    axes = list(range(axis if axis < 0 else axis - tools.rank_of(X), 0))
    wide = X if X.dtype.itemsize >= stash_type.itemsize else tools.tensor(X, stash_type)
    factors = (scale,) if B is None else (scale, B)
    width = None if X.shape is None else X.shape[-1]
    is_plain = axes == [-1] and all(
        one.ndim == 1 and (one.shape != (1,) or width == 1) for one in factors
    )
    if is_plain and tools.output_count() < 2:
        return [stock.nn.layer_norm(X, scale, B, epsilon=epsilon)]
    mean, variance = math.moments(wide, axes, keepdims=True)
    factor = math.rsqrt(variance + epsilon)
    scaled = tools.tensor((wide - mean) * factor, X.dtype) * scale
    statistics = [tools.tensor(statistic, stash_type) for statistic in (mean, factor)]
    return [scaled if B is None else scaled + B, *statistics]
