"""The methods of an ndarray, as a Variable has them, with NumPy's signatures and dtypes.

NumPy's own functions pass `out=None` to these methods.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from ..errors import OpError
from ..ops.catalogue import catalogue
from ..values import convert
from ..values.dtypes import total_dtype
from ..values.specs import Shape
from ..values.types import Symbolic
from .stacked_lists import stack_variables

if TYPE_CHECKING:
    from .variable import Operand, Variable

Axes: TypeAlias = int | Sequence[int] | None


class ArrayMethods(Symbolic["Variable"]):
    """The part of Variable that only adds nodes. Nothing else derives from it."""

    __slots__ = ()

    @property
    def shape(self) -> Shape | None:
        """A size that only a run can tell is None, and so is a shape of unknown rank."""
        return self.spec.shape

    @property
    def ndim(self) -> int | None:
        return None if self.spec.shape is None else len(self.spec.shape)

    @property
    def T(self) -> Variable:
        return catalogue.base.transpose(self)

    @property
    def mT(self) -> Variable:
        return self.swapaxes(-1, -2)

    def astype(self, dtype: DTypeLike) -> Variable:
        is_same = convert.dtype(dtype) == self.dtype
        return cast("Variable", self) if is_same else catalogue.base.cast(self, dtype)

    def sum(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Variable:
        """As in NumPy, booleans and small integers are added up as 64-bit integers."""
        return _reduced(
            partial(catalogue.math.reduce_sum, dtype=dtype),
            _widened(self, dtype),
            axis,
            out,
            keepdims,
        )

    def prod(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Variable:
        return _reduced(
            partial(catalogue.math.reduce_prod, dtype=dtype),
            _widened(self, dtype),
            axis,
            out,
            keepdims,
        )

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Variable:
        _refuse_out(self, out)
        terms = _widened(self, dtype)
        return catalogue.base.cumsum(
            terms.ravel() if axis is None or self.ndim == 0 else terms, axis or 0, dtype=dtype
        )

    def mean(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Variable:
        """As in NumPy, that of booleans or integers is a float64."""
        means = _reduced(catalogue.math.reduce_mean, _as_float(self, dtype), axis, out, keepdims)
        return means if dtype is None else means.astype(dtype)

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Variable:
        spread = _reduced(
            catalogue.math.reduce_variance, _as_float(self, dtype), axis, out, keepdims
        )
        return spread * _correction(self, axis, ddof).astype(spread.dtype) if ddof else spread

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Variable:
        spread = _reduced(catalogue.math.reduce_stdev, _as_float(self, dtype), axis, out, keepdims)
        if not ddof:
            return spread
        return spread * catalogue.math.sqrt(_correction(self, axis, ddof)).astype(spread.dtype)

    def max(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
        reduce = catalogue.math.any if self.dtype == bool else catalogue.math.reduce_max
        return _reduced(reduce, self, axis, out, keepdims)

    def min(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
        reduce = catalogue.math.all if self.dtype == bool else catalogue.math.reduce_min
        return _reduced(reduce, self, axis, out, keepdims)

    def any(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
        return _reduced(catalogue.math.any, self, axis, out, keepdims)

    def all(self, axis: Axes = None, out: None = None, keepdims: bool = False) -> Variable:
        return _reduced(catalogue.math.all, self, axis, out, keepdims)

    def argmax(
        self, axis: int | None = None, out: None = None, *, keepdims: bool = False
    ) -> Variable:
        return _reduced(catalogue.math.argmax, _as_numbers(self), axis, out, keepdims)

    def argmin(
        self, axis: int | None = None, out: None = None, *, keepdims: bool = False
    ) -> Variable:
        return _reduced(catalogue.math.argmin, _as_numbers(self), axis, out, keepdims)

    def clip(
        self, min: Operand | None = None, max: Operand | None = None, out: None = None
    ) -> Variable:
        _refuse_out(self, out)
        if self.dtype.kind in "iu":  # as in NumPy, a Python integer out of range is no bound
            min = None if type(min) is int and min <= np.iinfo(self.dtype).min else min
            max = None if type(max) is int and max >= np.iinfo(self.dtype).max else max
        raised = cast("Variable", self) if min is None else catalogue.math.maximum(self, min)
        return raised if max is None else catalogue.math.minimum(raised, max)

    def reshape(self, *shape: int | Variable | Sequence[int | Variable]) -> Variable:
        """The sizes come one by one or together. Any may be a Variable."""
        sizes: Any = shape[0] if len(shape) == 1 else shape
        if isinstance(sizes, (tuple, list)) and {0, -1} <= {at for at in sizes if type(at) is int}:
            raise OpError(
                f"cannot reshape {self!r} to {sizes}: beside a 0, the -1 could be any size"
            )
        return catalogue.base.reshape(self, stack_variables(sizes))

    def ravel(self, order: str = "C") -> Variable:
        if order not in ("C", "F"):
            raise OpError(
                f"{self!r} has no layout in memory, so order must be 'C' or 'F', not {order!r}"
            )
        return (self.T if order == "F" else self).reshape(-1)

    flatten = ravel

    def squeeze(self, axis: Axes = None) -> Variable:
        if axis is None or self.ndim == 0:
            return catalogue.base.squeeze(self, axis)
        named = _listed(axis)
        if not named:
            return cast("Variable", self)
        if self.shape is None:
            if len(named) > 1:
                raise OpError(f"to squeeze several axes of {self!r}, its rank must be known")
            sizes = catalogue.base.shape_of(self)
            at = catalogue.base.range(catalogue.base.size(sizes))[named[0]]
            return self.reshape(catalogue.base.concat([sizes[:at], sizes[at + 1 :]]))
        gone = [_from_front(self, at, len(self.shape)) for at in named]
        if {self.shape[at] for at in gone} - {1, None}:
            raise OpError(f"cannot squeeze axis {axis} of {self!r}, since its size is not 1")
        if None not in [self.shape[at] for at in gone]:
            return catalogue.base.squeeze(self, gone)
        # `base.squeeze` would keep an axis that turns out longer, where NumPy fails.
        return self.reshape(
            [catalogue.base.size_at(self, at) for at in range(len(self.shape)) if at not in gone]
        )

    def transpose(self, *axes: int | Sequence[int] | None) -> Variable:
        order: Any = axes[0] if len(axes) == 1 else axes or None
        return catalogue.base.transpose(self, order)

    def swapaxes(self, axis1: int, axis2: int, /) -> Variable:
        if self.ndim is not None:
            first, second = (_from_front(self, at, self.ndim) for at in (axis1, axis2))
            return self.transpose(
                [{first: second, second: first}.get(at, at) for at in range(self.ndim)]
            )
        axes, select = catalogue.base.range(catalogue.base.rank(self)), catalogue.base.select
        one, other = axes[axis1], axes[axis2]
        return catalogue.base.transpose(
            self, select(axes == one, other, select(axes == other, one, axes))
        )


def _listed(axis: int | Sequence[int]) -> Sequence[int]:
    return axis if isinstance(axis, Sequence) else [axis]


def _from_front(x: ArrayMethods, axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise OpError(f"axis {axis} is out of range for {x!r}")
    return axis % rank


def _widened(x: ArrayMethods, dtype: DTypeLike | None) -> Variable:
    return x.astype(total_dtype(x.dtype, None) if dtype is None else dtype)


def _as_numbers(x: ArrayMethods) -> ArrayMethods:
    return x.astype(np.int32) if x.dtype == bool else x


def _as_float(x: ArrayMethods, dtype: DTypeLike | None) -> ArrayMethods:
    x = x if dtype is None else x.astype(dtype)
    return x.astype(np.float64) if x.dtype.kind in "biu" else x


def _correction(x: ArrayMethods, axis: Axes, ddof: float) -> Variable:
    """The factor `n / (n - ddof)`, where `n` is the number of elements that are reduced."""
    sizes = catalogue.base.shape_of(x)
    count = (sizes if axis is None else sizes[list(_listed(axis))]).prod().astype(np.float64)
    return count / catalogue.math.maximum(count - ddof, 0)


def _refuse_out(x: ArrayMethods, out: None) -> None:
    if out is not None:
        raise TypeError(f"{x!r} has no value until its graph is run, so it cannot fill `out`")


def _reduced(
    reduce: Callable[..., Variable], x: ArrayMethods, axis: Axes, out: None, keepdims: bool
) -> Variable:
    _refuse_out(x, out)
    return reduce(x, axis, keepdims=keepdims)
