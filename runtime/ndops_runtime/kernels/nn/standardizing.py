"""Standard scores along axes, and layer normalisation."""

from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, sorted_axes
from ...values.types import Array
from ..axes import as_rows, from_rows
from ..blocks import LARGE_BLOCK, LONG_ROW, row_blocks, unbuffered_rows
from ..precision import in_float32
from .channels import by_channel, channel_axis, check_channels
from .layers import as_matrix


def standardized_axes(shape: Shape | None, axis: tuple[int, ...]) -> tuple[int, ...]:
    if not axis:
        raise ValueError("axis must name at least one axis")
    return axis if shape is None else sorted_axes(axis, len(shape))


def row_means(rows: Array) -> Array:
    """As a column. A product with ones is several times faster than `mean`."""
    ones = np.ones(rows.shape[1], rows.dtype)
    # Taking long rows one by one reads memory in order.
    totals = np.vecdot(rows, ones) if len(ones) >= LONG_ROW else rows @ ones
    return np.asarray(totals[:, None] / len(ones))


def mean_products(first: Array, second: Array) -> Array:
    return np.asarray(np.vecdot(first, second)[:, None] / first.shape[1])


def standardize_to(out: Array, rows: Array) -> Array:
    """Store each row's standard scores in `out`, and return the factor that scaled it."""
    means = row_means(rows)
    np.subtract(rows, means, out=out)
    deviations = np.sqrt(mean_products(out, out))
    if (deviations > 1e-3 * np.abs(means)).all():
        factors: Array = np.reciprocal(deviations)
    else:
        # The mean's own rounding error would pass for a spread, above all in a constant row.
        out -= row_means(out)
        deviations = np.sqrt(mean_products(out, out))
        is_spread = deviations > 0
        factors = np.divide(1, deviations, out=np.zeros_like(deviations), where=is_spread)
        out[~is_spread[:, 0]] = 0
    out *= factors
    return factors


def _standardized(
    x: Array, axes: tuple[int, ...], gain: Array | None = None, bias: Array | None = None
) -> Array:
    """`gain` and `bias` run along the merged `axes`, and are applied while a block is in cache."""
    moved = as_rows(x, axes)
    rows = as_matrix(moved)
    result = np.empty(rows.shape, x.dtype)
    with unbuffered_rows(rows.shape[1]):
        for block in row_blocks(rows, size=LARGE_BLOCK):
            out = result[block]
            standardize_to(out, rows[block])
            if gain is not None:
                out *= gain
            if bias is not None:
                out += bias
    return from_rows(result.reshape(moved.shape), x.shape, axes)


@in_float32
def standardize(x: Array, axis: tuple[int, ...]) -> Array:
    return _standardized(x, standardized_axes(x.shape, axis))


def standardize_specs(x: TensorSpec, axis: tuple[int, ...] | TensorSpec) -> TensorSpec:
    if not isinstance(axis, TensorSpec):
        standardized_axes(x.shape, axis)
    return TensorSpec(x.shape, x.dtype)


@in_float32
def layer_norm(
    x: Array, gain: Array, bias: Array | None, axis: tuple[int, ...], channels_first: bool
) -> Array:
    check_channels(x, channels_first, gain=gain, bias=bias)
    axes = standardized_axes(x.shape, axis)
    if axes == (channel_axis(x.ndim, channels_first),):
        return _standardized(x, axes, gain, bias)
    result = _standardized(x, axes)
    result *= by_channel(gain, x, channels_first)
    if bias is not None:
        result += by_channel(bias, x, channels_first)
    return result


def layer_norm_specs(
    x: TensorSpec,
    gain: TensorSpec,
    bias: TensorSpec | None,
    axis: tuple[int, ...],
    channels_first: bool,
) -> TensorSpec:
    check_channels(x, channels_first, gain=gain, bias=bias)
    return standardize_specs(x, axis)


def layer_norm_decode(slots: Slots) -> dict[str, Any]:
    """The function's channels are last by default, and ND4J's are first."""
    tensors = dict(zip(("x", "gain", "bias"), slots.inputs, strict=False))
    channels_first = slots.b_args[0] if slots.b_args else True
    return {**tensors, "axis": tuple(slots.i_args) or None, "channels_first": channels_first}
