"""Standard scores along axes, and layer normalisation."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import sorted_axes
from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum
from ..numerics.axes import as_rows, from_rows
from ..numerics.blocks import LARGE_BLOCK, LONG_ROW, row_blocks, unbuffered_rows
from ..numerics.precision import in_float32
from ..numerics.row_sums import ones
from .channels import by_channel, channel_axis
from .layers import as_matrix

_LONGEST_DOT = 2**14
_LEAST_VARIANCE = {4: 1e-30, 8: 1e-290}  # by the bytes in a float


def _would_drift(rows: Array) -> bool:
    """Whether the rows are so long that BLAS's sum of one would lose digits.

    BLAS keeps several running totals for a contiguous row, and only one for a strided row.
    """
    return bool(rows.shape[1] > (_LONGEST_DOT if rows.strides[1] == rows.itemsize else LONG_ROW))


def row_means(rows: Array) -> Array:
    """Return each row's mean, as a column. A product with ones is much faster than `mean`."""
    width = rows.shape[1]
    if _would_drift(rows):
        return np.asarray(accurate_sum(rows, 1, keepdims=True) / width)
    units = ones(width, rows.dtype)
    # Taking long rows one by one reads memory in order.
    totals: Array = np.vecdot(rows, units) if width >= LONG_ROW else rows.dot(units)
    totals /= width
    return totals[:, None]


def mean_products(first: Array, second: Array) -> Array:
    if _would_drift(first) or _would_drift(second):
        return row_means(first * second)
    totals: Array = np.vecdot(first, second)
    totals /= first.shape[1]
    return totals[:, None]


@np.errstate(all="ignore")  # a row that overflows or underflows is computed again below
def standardize_to(out: Array, rows: Array, epsilon: float = 0.0) -> Array:
    """Store each row's standard scores in `out`, and return the factor that scaled it."""
    means = row_means(rows)
    np.subtract(rows, means, out=out)
    variances = mean_products(out, out)
    factors: Array = 1 / np.sqrt(variances + epsilon)
    out *= factors
    # With no margin, the mean's rounding error passes for a spread, or squares have underflowed.
    margins, least = variances - np.square(1e-3 * means), _LEAST_VARIANCE[rows.itemsize]
    if not least < np.minimum.reduce(margins, None) <= np.maximum.reduce(margins, None) < np.inf:
        again = ~((margins > least) & (margins < np.inf))[:, 0]
        out[again], factors[again] = _careful_scores(rows[again], epsilon)
    return factors


def normalize_to(
    out: Array, rows: Array, epsilon: float, gain: Array | None, bias: Array | None
) -> None:
    standardize_to(out, rows, epsilon)
    if gain is not None:
        out *= gain
    if bias is not None:
        out += bias


@np.errstate(under="ignore")
def _careful_scores(rows: Array, epsilon: float) -> tuple[Array, Array]:
    """Scores and factors for rows that are nearly constant, huge, tiny or not finite."""
    root = rows.dtype.type(math.sqrt(epsilon))
    _, exponents = np.frexp(np.abs(rows).max(1, keepdims=True, initial=root))
    scaled = np.ldexp(rows, -exponents)
    scaled -= row_means(scaled)
    scaled -= row_means(scaled)  # the first mean's rounding error
    spreads = np.sqrt(mean_products(scaled, scaled))
    divisors = np.hypot(spreads, np.ldexp(root, -exponents))
    deviations = np.hypot(np.ldexp(spreads, exponents), root)
    with np.errstate(over="ignore"):  # only a gradient uses the factors
        factors = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations != 0)
    return np.divide(scaled, divisors, out=np.zeros_like(scaled), where=divisors != 0), factors


def _standardize_along(
    x: Array,
    axes: tuple[int, ...],
    epsilon: float = 0.0,
    gain: Array | None = None,
    bias: Array | None = None,
) -> Array:
    """Standardize along `axes`, and apply `gain` and `bias` while each block is in the cache."""
    are_rows = axes == (x.ndim - 1,)
    moved = x if are_rows else as_rows(x, axes)
    rows = as_matrix(moved)
    result = np.empty(rows.shape, x.dtype)
    with unbuffered_rows(rows.shape[1]):
        for block in row_blocks(rows, size=LARGE_BLOCK):
            normalize_to(result[block], rows[block], epsilon, gain, bias)
    result = result.reshape(moved.shape)
    return result if are_rows else from_rows(result, x.shape, axes)


@in_float32
def standardize(x: Array, axis: tuple[int, ...]) -> Array:
    return _standardize_along(x, sorted_axes(axis, x.ndim))


@in_float32
def layer_norm(
    x: Array,
    gain: Array,
    bias: Array | None,
    axis: tuple[int, ...],
    channels_first: bool,
    epsilon: float = 0.0,
) -> Array:
    axes = sorted_axes(axis, x.ndim)
    if axes == (channel_axis(x.ndim, channels_first),):
        return _standardize_along(x, axes, epsilon, gain, bias)
    result = _standardize_along(x, axes, epsilon)
    result *= by_channel(gain, x, channels_first)
    if bias is not None:
        result += by_channel(bias, x, channels_first)
    return result


def layer_norm_decode(slots: Slots) -> dict[str, Any]:
    """The function's channels are last by default, and ND4J's are first."""
    tensors = dict(zip(("x", "gain", "bias"), slots.inputs, strict=False))
    channels_first = slots.b_args[0] if slots.b_args else True
    options = {"axis": tuple(slots.i_args) or None, "epsilon": slots.get("t_args", 0)}
    return {**tensors, **options, "channels_first": channels_first}


def layer_norm_encode(
    x: Any,
    gain: Any,
    bias: Any,
    axis: tuple[int, ...],
    channels_first: bool,
    epsilon: float = 0.0,
    grad_output: Any = None,
) -> Slots:
    """Write the slots of `layer_norm` or its `_bp` op. ND4J has no epsilon, so 0 takes no slot."""
    inputs = [tensor for tensor in (x, gain, bias, grad_output) if tensor is not None]
    return Slots(inputs, axis, [epsilon] if epsilon else [], [channels_first])
