"""Find, count and replace the elements that meet one of ND4J's conditions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...values.specs import TensorSpec, broadcast_shapes
from ...values.types import Array, Scalar
from ..arguments.checks import check_unused
from ..math.tallies import count_nonzero
from ..numerics.axes import as_rows, axes_of, reduction_shape
from .elements import comparable, distance, dtype_with_scalar, magnitude, with_scalar

EPS = 1e-5
_COMPARISONS: dict[str, np.ufunc] = {
    "less": np.less,
    "greater": np.greater,
    "less_equal": np.less_equal,
    "greater_equal": np.greater_equal,
    "equal": np.equal,
    "not_equal": np.not_equal,
}
_TOLERANCES: dict[str, np.ufunc] = {"eps_equal": np.less_equal, "eps_not_equal": np.greater}
_CLASSES: dict[str, Callable[[Array], Array]] = {
    "infinite": np.isinf,
    "nan": np.isnan,
    "finite": np.isfinite,
    "not_finite": lambda x: ~np.isfinite(x),
}


def unused_options(condition: str) -> dict[str, float]:
    """The defaults of the options that the condition does not read."""
    unused = {} if condition in _TOLERANCES else {"eps": EPS}
    return unused | ({"value": 0.0} if condition in _CLASSES else {})


match_condition_from_nd4j = unused_options


def match_condition_transform(x: Array, condition: str, value: float, eps: float) -> Array:
    if eps != EPS or condition in _CLASSES:  # any other call uses all that it sets
        check_unused(unused_options(condition), f"on {condition!r}", value=value, eps=eps)
    return meets_condition(x, condition, value, eps)


def meets_condition(x: Array, condition: str, value: Any, eps: float) -> Array:
    """Tell which elements of `x` meet the condition, such as being "less" than `value`."""
    if condition in _CLASSES:
        return np.asarray(_CLASSES[condition](x))
    number = comparable(x, value)
    if condition in _TOLERANCES:
        return np.asarray(_TOLERANCES[condition](distance(x, number), eps))
    tested = magnitude(x) if condition.startswith("abs_") else x
    return np.asarray(_COMPARISONS[condition.removeprefix("abs_")](tested, number))


def match_condition(
    x: Array, condition: str, axis: tuple[int, ...] | None, value: float, eps: float, keepdims: bool
) -> Array:
    matches = match_condition_transform(x, condition, value, eps)
    return count_nonzero(matches, axis, keepdims)


def _index_of_match(
    matches: Array, axis: tuple[int, ...] | None, keepdims: bool, last: bool
) -> Array:
    rows = as_rows(np.asarray(matches), axes_of(matches, axis))
    shape, length = reduction_shape(matches, axis, keepdims), rows.shape[-1]
    if not length:
        return np.full(shape, -1, np.int64)
    found = length - 1 - rows[..., ::-1].argmax(-1) if last else rows.argmax(-1)
    return np.where(rows.any(-1), found, -1).astype(np.int64).reshape(shape)


def first_index(
    x: Array, condition: str, axis: tuple[int, ...] | None, value: float, eps: float, keepdims: bool
) -> Array:
    matches = match_condition_transform(x, condition, value, eps)
    return _index_of_match(matches, axis, keepdims, last=False)


def last_index(
    x: Array, condition: str, axis: tuple[int, ...] | None, value: float, eps: float, keepdims: bool
) -> Array:
    matches = match_condition_transform(x, condition, value, eps)
    return _index_of_match(matches, axis, keepdims, last=True)


def compare_and_set(
    x: Array, condition: str, y: Array | None, value: float, replacement: Scalar, eps: float
) -> Array:
    matches = match_condition_transform(x if y is None else y, condition, value, eps)
    if y is None:
        x, y = with_scalar(x, replacement)
    else:
        check_unused({"replacement": 0}, "beside y", replacement=replacement)
    return np.where(matches, y, x)


def compare_and_set_from_nd4j(condition: str, y: object = None) -> dict[str, float]:
    return unused_options(condition) | ({} if y is None else {"replacement": 0})


def compare_and_set_specs(x: TensorSpec, y: TensorSpec | None, replacement: Scalar) -> TensorSpec:
    if y is None:
        return TensorSpec(x.shape, dtype_with_scalar(x, replacement))
    return TensorSpec(broadcast_shapes(x.shape, y.shape), x.dtype)


def compare_and_replace(x: Array, y: Array, condition: str, value: float, eps: float) -> Array:
    return np.where(match_condition_transform(x, condition, value, eps), y, x)
