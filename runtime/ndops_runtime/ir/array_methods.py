"""The methods of an ndarray, as a Variable has them, with NumPy's signatures and dtypes.

NumPy's own functions pass `out=None` to these methods.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..errors import OpError
from ..ops.catalogue import catalogue
from ..values.dtypes import total_dtype
from .stacked_lists import stack_variables

if TYPE_CHECKING:
    from .variable import Operand, Variable

Axes: TypeAlias = int | Sequence[int] | None


def sum(
    x: Variable,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
) -> Variable:
    """As in NumPy, booleans and small integers are added up as 64-bit integers."""
    return _reduced(
        partial(catalogue.math.reduce_sum, dtype=dtype), _widened(x, dtype), axis, out, keepdims
    )


def prod(
    x: Variable,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
) -> Variable:
    return _reduced(
        partial(catalogue.math.reduce_prod, dtype=dtype), _widened(x, dtype), axis, out, keepdims
    )


def cumsum(
    x: Variable, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
) -> Variable:
    _refuse_out(x, out)
    x = _widened(x, dtype)
    return catalogue.base.cumsum(
        x.ravel() if axis is None or x.ndim == 0 else x, axis or 0, dtype=dtype
    )


def mean(
    x: Variable,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
) -> Variable:
    """As in NumPy, that of booleans or integers is a float64."""
    means = _reduced(catalogue.math.reduce_mean, _as_float(x, dtype), axis, out, keepdims)
    return means if dtype is None else means.astype(dtype)


def var(
    x: Variable,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Variable:
    spread = _reduced(catalogue.math.reduce_variance, _as_float(x, dtype), axis, out, keepdims)
    return spread * _correction(x, axis, ddof).astype(spread.dtype) if ddof else spread


def std(
    x: Variable,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Variable:
    spread = _reduced(catalogue.math.reduce_stdev, _as_float(x, dtype), axis, out, keepdims)
    if not ddof:
        return spread
    return spread * catalogue.math.sqrt(_correction(x, axis, ddof)).astype(spread.dtype)


def max(x: Variable, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
    reduce = catalogue.math.any if x.dtype == bool else catalogue.math.reduce_max
    return _reduced(reduce, x, axis, out, keepdims)


def min(x: Variable, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
    reduce = catalogue.math.all if x.dtype == bool else catalogue.math.reduce_min
    return _reduced(reduce, x, axis, out, keepdims)


def any(x: Variable, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
    return _reduced(catalogue.math.any, x, axis, out, keepdims)


def all(x: Variable, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
    return _reduced(catalogue.math.all, x, axis, out, keepdims)


def argmax(
    x: Variable, axis: int | None = None, out: None = None, *, keepdims: bool = False
) -> Variable:
    return _reduced(catalogue.math.argmax, _as_numbers(x), axis, out, keepdims)


def argmin(
    x: Variable, axis: int | None = None, out: None = None, *, keepdims: bool = False
) -> Variable:
    return _reduced(catalogue.math.argmin, _as_numbers(x), axis, out, keepdims)


def clip(
    x: Variable, min: Operand | None = None, max: Operand | None = None, out: None = None
) -> Variable:
    _refuse_out(x, out)
    if x.dtype.kind in "iu":  # as in NumPy, a Python integer beyond the dtype's range is no bound
        min = None if type(min) is int and min <= np.iinfo(x.dtype).min else min
        max = None if type(max) is int and max >= np.iinfo(x.dtype).max else max
    x = x if min is None else catalogue.math.maximum(x, min)
    return x if max is None else catalogue.math.minimum(x, max)


def reshape(x: Variable, *shape: int | Variable | Sequence[int | Variable]) -> Variable:
    """The sizes come one by one or together. Any may be a Variable."""
    sizes: Any = shape[0] if len(shape) == 1 else shape
    if isinstance(sizes, (tuple, list)) and {0, -1} <= {at for at in sizes if type(at) is int}:
        raise OpError(f"cannot reshape {x!r} to {sizes}: beside a 0, the -1 could be any size")
    return catalogue.base.reshape(x, stack_variables(sizes))


def ravel(x: Variable, order: str = "C") -> Variable:
    if order not in ("C", "F"):
        raise OpError(f"{x!r} has no layout in memory, so order must be 'C' or 'F', not {order!r}")
    return (x.T if order == "F" else x).reshape(-1)


def squeeze(x: Variable, axis: Axes = None) -> Variable:
    if axis is None or x.ndim == 0:
        return catalogue.base.squeeze(x, axis)
    named = _listed(axis)
    if not named:
        return x
    if x.shape is None:
        if len(named) > 1:
            raise OpError(f"to squeeze several axes of {x!r}, its rank must be known")
        sizes = catalogue.base.shape_of(x)
        at = catalogue.base.range(catalogue.base.size(sizes))[named[0]]
        return x.reshape(catalogue.base.concat([sizes[:at], sizes[at + 1 :]]))
    gone = _from_front(x, named, len(x.shape))
    if {x.shape[at] for at in gone} - {1, None}:
        raise OpError(f"cannot squeeze axis {axis} of {x!r}, since its size is not 1")
    if None not in [x.shape[at] for at in gone]:
        return catalogue.base.squeeze(x, gone)
    # `base.squeeze` would keep an axis that turns out longer, where NumPy fails.
    return x.reshape(
        [catalogue.base.size_at(x, at) for at in range(len(x.shape)) if at not in gone]
    )


def transpose(x: Variable, *axes: int | Sequence[int] | None) -> Variable:
    order: Any = axes[0] if len(axes) == 1 else axes or None
    return catalogue.base.transpose(x, order)


def swapaxes(x: Variable, axis1: int, axis2: int, /) -> Variable:
    if x.ndim is not None:
        first, second = _from_front(x, [axis1, axis2], x.ndim)
        return x.transpose([{first: second, second: first}.get(at, at) for at in range(x.ndim)])
    axes, select = catalogue.base.range(catalogue.base.rank(x)), catalogue.base.select
    one, other = axes[axis1], axes[axis2]
    return catalogue.base.transpose(x, select(axes == one, other, select(axes == other, one, axes)))


def _listed(axis: int | Sequence[int]) -> Sequence[int]:
    return axis if isinstance(axis, Sequence) else [axis]


def _from_front(x: Variable, axes: Sequence[int], rank: int) -> list[int]:
    for axis in axes:
        if not -rank <= axis < rank:
            raise OpError(f"axis {axis} is out of range for {x!r}")
    return [axis % rank for axis in axes]


def _widened(x: Variable, dtype: DTypeLike | None) -> Variable:
    return x.astype(total_dtype(x.dtype, None) if dtype is None else dtype)


def _as_numbers(x: Variable) -> Variable:
    return x.astype(np.int32) if x.dtype == bool else x


def _as_float(x: Variable, dtype: DTypeLike | None) -> Variable:
    x = x if dtype is None else x.astype(dtype)
    return x.astype(np.float64) if x.dtype.kind in "biu" else x


def _correction(x: Variable, axis: Axes, ddof: float) -> Variable:
    """The factor `n / (n - ddof)`, where `n` is the number of elements that are reduced."""
    sizes = catalogue.base.shape_of(x)
    count = (sizes if axis is None else sizes[list(_listed(axis))]).prod().astype(np.float64)
    return count / catalogue.math.maximum(count - ddof, 0)


def _refuse_out(x: Variable, out: None) -> None:
    if out is not None:
        raise TypeError(f"{x!r} has no value until its graph is run, so it cannot fill `out`")


def _reduced(
    reduce: Callable[..., Variable], x: Variable, axis: Axes, out: None, keepdims: bool
) -> Variable:
    _refuse_out(x, out)
    return reduce(x, axis, keepdims=keepdims)
