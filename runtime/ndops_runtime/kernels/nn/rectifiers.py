"""Variants of the rectifier."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, product
from ...values.types import Array
from ..gradient_tools.inactive_units import zero_unless
from ..math.comparison import minimum
from ..numerics.blocks import MANY, blockwise, broadcast_blocks
from ..numerics.precision import in_float32
from .activations import negative_part, positive_part, relu, saturating

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


def crelu(x: Array) -> Array:
    both = np.concatenate((x, -x), -1)
    return np.maximum(both, 0.0, out=both) if x.size < MANY else positive_part(both)


def relu6(x: Array, cutoff: float, out: Array | None = None) -> Array:
    result = relu(x, cutoff, out)
    if x.size < MANY:
        np.minimum(result, x.dtype.type(6), out=result)
    else:
        minimum(result, np.asarray(x.dtype.type(6)), result)
    return result


@blockwise
def leaky_relu(x: Array, out: Array, alpha: float) -> None:
    if 0 < alpha <= 1:
        np.maximum(x, alpha * x, out=out)
        out += 0.0  # which turns -0.0 into 0.0, as the sum below does
    else:
        np.add(positive_part(x), alpha * negative_part(x), out=out)


@in_float32
def thresholded_relu(x: Array, threshold: float) -> Array:
    return zero_unless(x, ~(x <= threshold))  # a NaN passes


@blockwise
@saturating
def elu(x: Array, out: Array, alpha: float) -> None:
    np.add(positive_part(x), alpha * np.expm1(negative_part(x)), out=out)


@blockwise
def selu(x: Array, out: Array) -> None:
    np.multiply(elu(x, out, alpha=SELU_ALPHA), SELU_SCALE, out=out)


def prelu_from_nd4j(shared_axes: Any = None) -> dict[str, Any]:
    """To ND4J, 0 is the last axis and -1 the one before it."""
    if shared_axes is None:
        return {}
    axes = np.ravel(shared_axes).tolist()
    return {"shared_axes": tuple(axis if axis > 0 else axis - 1 for axis in axes)}


def prelu_encode(
    x: Any, alpha: Any, shared_axes: tuple[int, ...] | None, grad_output: Any = None
) -> Slots:
    """Write the slots of `prelu`, or with `grad_output` those of `prelu_bp`."""
    inputs = [x, alpha] if grad_output is None else [x, alpha, grad_output]
    return Slots(inputs, [axis if axis > 0 else axis + 1 for axis in shared_axes or ()])


def _slopes_shape(shape: Shape, count: int | None, shared_axes: tuple[int, ...] | None) -> Shape:
    """The shape in which `count` slopes broadcast against a tensor of `shape`."""
    last = len(shape) - 1
    if last < 1:
        raise ValueError(f"x must have at least 2 axes, not shape {shape}")
    shared = {axis if axis >= 0 else axis + last + 1 for axis in shared_axes or ()}
    if not shared <= set(range(1, last + 1)):
        raise ValueError(f"shared_axes must be among the last {last} axes, not {shared_axes}")
    sizes = tuple(1 if axis in shared else shape[axis] for axis in range(1, last + 1))
    if None not in (count, product(sizes)) and count != product(sizes):
        raise ValueError(f"alpha must hold {product(sizes)} slopes, as in {sizes}, not {count}")
    return sizes


def slopes_for(x: Array, alpha: Array, shared_axes: tuple[int, ...] | None) -> Array:
    return alpha.reshape([size or 0 for size in _slopes_shape(x.shape, alpha.size, shared_axes)])


@in_float32
def prelu(x: Array, alpha: Array, shared_axes: tuple[int, ...] | None) -> Array:
    return broadcast_blocks(_apply_slopes, x, slopes_for(x, alpha, shared_axes))


def _apply_slopes(x: Array, slopes: Array, out: Array | None = None) -> Array:
    below = negative_part(x)
    below *= slopes
    return np.add(positive_part(x), below, out=out)


def prelu_specs(
    x: TensorSpec, alpha: TensorSpec, shared_axes: tuple[int, ...] | None
) -> TensorSpec:
    if x.shape is not None:
        _slopes_shape(x.shape, alpha.size, shared_axes)
    return TensorSpec(x.shape, x.dtype)
