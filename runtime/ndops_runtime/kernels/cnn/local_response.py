"""Local response normalisation across channels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import Shape, TensorSpec, with_rank
from ...values.types import Array
from ..precision import wider_on_overflow

if TYPE_CHECKING:
    from ...core.variable import Variable


def check_images(shape: Shape, depth: int) -> Shape:
    if depth < 0:
        raise ValueError(f"depth must not be negative, and is {depth}")
    return with_rank(shape, 4, "x")


def neighbour_sums(x: Array, depth: int) -> Array:
    """Each channel plus the `depth` on both sides. A running sum would cancel small ones away."""
    sums = x.copy()
    for distance in range(1, min(depth + 1, x.shape[-1])):
        sums[..., distance:] += x[..., :-distance]
        sums[..., :-distance] += x[..., distance:]
    return sums


@wider_on_overflow
def local_response_normalization(
    x: Array, depth: int, bias: float, alpha: float, beta: float
) -> Array:
    check_images(x.shape, depth)
    return np.asarray(x / (bias + alpha * neighbour_sums(x * x, depth)) ** beta)


def local_response_normalization_specs(x: TensorSpec, depth: int) -> TensorSpec:
    return TensorSpec(check_images(x.dims(4, "x"), depth), x.dtype)


def local_response_normalization_definition(
    x: Variable, depth: int, bias: float, alpha: float, beta: float
) -> Variable:
    # Read as NCHW, the channels are the width of an image.
    sums = stock.cnn.avgpool2d(x * x, (1, 2 * depth + 1), padding=(0, depth), divisor="window")
    return x / (bias + alpha * (2 * depth + 1) * sums) ** beta
