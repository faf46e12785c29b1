"""Spread, moments, percentiles and entropy."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from ...values import convert
from ...values.dtypes import INT64, is_float
from ...values.specs import TensorSpec, reduced_shape
from ...values.types import Array, DType
from ..arguments.whole_numbers import check_whole, round_options
from ..numerics.accurate_sums import LONGEST_RUN
from ..numerics.axes import (
    as_rows,
    axes_of,
    count_along,
    nth_smallest,
    reduce_along,
    reduction_shape,
)
from ..numerics.precision import in_float32, wider_on_overflow
from ..numerics.sum_dtypes import checked_total, sum_bound
from .norms import reduce_sqnorm
from .reductions import reduce_sum

_Interpolation = Literal["lower", "higher", "nearest"]


def variance_divisor(x: Array, axis: tuple[int, ...] | None, bias_corrected: bool) -> int:
    """As in ND4J, a single element gets no correction, and so has variance 0."""
    count = count_along(x, axis)
    return count - 1 if bias_corrected and count > 1 else count


def _mean_and_variance(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> tuple[Array, Array]:
    count = count_along(x, axis)
    mean = reduce_along(np.add, x, axis, keepdims=True) / count
    squares = reduce_sqnorm(x - mean, axis, keepdims)
    # The mean's rounding error adds to the variance, so correct it if the variance is small.
    if (
        count > LONGEST_RUN
        and (np.sqrt(squares / count).ravel() < 1e-3 * np.abs(mean).ravel()).any()
    ):
        deviations = x - mean
        error = reduce_along(np.add, deviations, axis, keepdims=True) / count
        mean, squares = mean + error, reduce_sqnorm(deviations - error, axis, keepdims)
    return mean.reshape(squares.shape), squares / variance_divisor(x, axis, bias_corrected)


@wider_on_overflow
def reduce_variance(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> Array:
    return np.asarray(_mean_and_variance(x, axis, keepdims, bias_corrected)[1])


@wider_on_overflow
def reduce_stdev(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> Array:
    return np.asarray(np.sqrt(_mean_and_variance(x, axis, keepdims, bias_corrected)[1]))


@wider_on_overflow
def moments(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> tuple[Array, Array]:
    return _mean_and_variance(x, axis, keepdims, bias_corrected=False)


def _subtract_shift(x: Array, shift: float, dtype: DType | None) -> Array:
    if is_float(x.dtype) or (dtype is not None and is_float(dtype)):
        return np.asarray(np.asarray(x, dtype) - shift)
    differences = convert.checked_cast(x, INT64) - int(shift)
    is_unsigned = (x.dtype if dtype is None else dtype).kind == "u"
    return convert.checked_cast(differences, np.dtype(np.uint64) if is_unsigned else INT64)


def _squares_bound(x: Array) -> float:
    return sum_bound(x) ** 2


def sufficient_statistics(
    x: Array, axis: tuple[int, ...], shift: float | None, dtype: DType | None
) -> tuple[Array, Array, Array, Array | None]:
    if shift:
        x = _subtract_shift(x, shift, dtype)
    sums = reduce_sum(x, axis, False, dtype)
    check_whole(sums.dtype, shift=shift)
    return (
        np.asarray(count_along(x, axis), sums.dtype),
        sums,
        checked_total(lambda terms: reduce_sqnorm(terms, axis, False), x, dtype, _squares_bound),
        None if shift is None else np.asarray(shift, sums.dtype),
    )


def sufficient_statistics_nd4j_dtypes(x: Any, shift: Any) -> dict[str, Any]:
    return round_options(x, shift=shift)


def sufficient_statistics_specs(
    x: TensorSpec, axis: tuple[int, ...] | TensorSpec, shift: float | None
) -> list[TensorSpec]:
    scalar = TensorSpec((), x.dtype)
    sums = TensorSpec(reduced_shape(x.shape, axis, keepdims=False), x.dtype)
    return [scalar, sums, sums] if shift is None else [scalar, sums, sums, scalar]


def normalize_moments(n: Array, sums: Array, squares: Array, shift: float) -> tuple[Array, Array]:
    """The variance is a difference of close numbers, so it is computed in float64."""
    mean = sums.astype(np.float64) / float(n.item())
    variance = squares.astype(np.float64) / float(n.item()) - mean * mean
    return np.asarray(mean + shift, sums.dtype), np.asarray(variance, sums.dtype)


@in_float32
def percentile(
    x: Array, q: float, axis: tuple[int, ...] | None, interpolation: _Interpolation, keepdims: bool
) -> Array:
    rows = as_rows(x, axes_of(x, axis))
    if not rows.shape[-1]:
        raise ValueError("there is no element to pick along an empty axis")
    exact = (rows.shape[-1] - 1) * q / 100
    if interpolation == "nearest":
        at = math.ceil(exact - 0.5)
    else:
        at = math.floor(exact) if interpolation == "lower" else math.ceil(exact)
    picked = nth_smallest(rows, at)
    if np.isnan(rows.max(initial=0)):
        picked = np.where(np.isnan(rows).any(-1), np.nan, picked)
    return picked.reshape(reduction_shape(x, axis, keepdims))


@in_float32
def entropy(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    terms = x * np.log(np.where(x == 0, 1, x))
    return 0 - reduce_along(np.add, terms, axis, keepdims)  # a plain minus would give -0.0


@in_float32
def shannon_entropy(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return np.asarray(entropy(x, axis, keepdims) / math.log(2))


@in_float32
def log_entropy(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return np.asarray(np.log(entropy(x, axis, keepdims)))
