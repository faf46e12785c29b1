"""Reductions, sorting and running sums: the ops that work along axes.

None stands for every axis. `conversion/empty_axes.py` has already dealt with an empty list.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .....ir import control_flow
from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values.specs import sorted_axes
from ....conversion import tools
from . import arithmetic, imported_patterns, onnx

Axes: TypeAlias = Sequence[int] | None
_HALF = 2**32
_MOST_UNROLLED = 8


def axes(x: Variable, axis: Axes | Variable) -> Any:
    """The axes in the form that ONNX's reductions take."""
    if x.shape == ():
        return None
    if isinstance(axis, Variable):
        return tools.vector([axis])
    if not axis:
        return None
    return sorted(set(axis)) if x.ndim is None else sorted_axes(axis, x.ndim)


def _named(x: Variable, axis: Axes) -> tuple[int, ...]:
    return sorted_axes(axis, tools.rank_of(x)) if x.shape != () else ()


def is_last(x: Variable, axis: Axes) -> bool:
    return axis == (-1,) or (bool(x.ndim) and _named(x, axis) == (tools.rank_of(x) - 1,))


def count(x: Variable, axis: Axes | Variable) -> Variable:
    """How many elements each result of a reduction stands for."""
    chosen = axes(x, axis)
    if chosen is None:
        return catalogue.base.size(x)
    if not isinstance(chosen, Variable):
        return tools.tensor(tools.product(catalogue.base.size_at(x, at) for at in chosen))
    return tools.tensor(
        onnx.ReduceProd(onnx.Gather(catalogue.base.shape_of(x), chosen), keepdims=False)
    )


def laid(y: Variable, x: Variable, axis: Axes) -> Variable:
    """`y`, shaped to run along these axes of `x`."""
    sizes = [size if at in _named(x, axis) else 1 for at, size in enumerate(tools.sizes_of(x))]
    return catalogue.base.reshape(y, tools.option(sizes))


def rows(x: Variable, axis: Axes) -> Variable:
    """Merge the given axes into one, and move it to the end."""
    if not axis:
        return catalogue.base.reshape(x, (-1,))
    if is_last(x, axis):
        return x
    named, sizes = _named(x, axis), tools.sizes_of(x)
    others = [at for at in range(len(sizes)) if at not in named]
    shape = [*(sizes[at] for at in others), tools.product(sizes[at] for at in named)]
    return catalogue.base.reshape(
        catalogue.base.transpose(x, [*others, *named]), tools.option(shape)
    )


def from_rows(merged: Variable, x: Variable, axis: Axes) -> Variable:
    """It undoes `rows(x, axis)`."""
    if not axis or is_last(x, axis):
        return catalogue.base.reshape_as(merged, x)
    named, sizes = _named(x, axis), tools.sizes_of(x)
    order = [*(at for at in range(len(sizes)) if at not in named), *named]
    spread = catalogue.base.reshape(merged, tools.option([sizes[at] for at in order]))
    return catalogue.base.transpose(spread, np.argsort(order))


def kept(result: Variable, x: Variable, axis: Axes, keepdims: bool) -> Any:
    """With `keepdims`, put the reduced axes of `x` back into a result that came from `rows`."""
    return onnx.Unsqueeze(result, _named(x, axis)) if keepdims and x.shape != () else result


def summed(x: Variable, axis: Axes | Variable, keepdims: bool) -> Any:
    """onnxruntime adds integers up in a double, so those of 64 bits go in two halves."""

    def total(terms: Variable) -> Any:
        return onnx.ReduceSum(terms, axes(x, axis), keepdims=keepdims)

    if tools.is_float(x):
        return total(x)
    whole = tools.tensor(x, np.int64)
    if x.dtype.itemsize < 8:
        return total(whole)
    high = catalogue.math.divide(whole, _HALF)
    return total(high) * _HALF + total(whole - high * _HALF)


def multiplied(x: Variable, axis: Axes | Variable, keepdims: bool) -> Any:
    """onnxruntime would multiply integers in a double."""
    if tools.is_float(x) or x.dtype == bool or isinstance(axis, Variable) or x.shape is None:
        factors = x if tools.is_float(x) else tools.tensor(x, np.int64)
        return onnx.ReduceProd(factors, axes(x, axis), keepdims=keepdims)
    factors = rows(x, axis)
    if 0 < (tools.known(catalogue.base.size_at(factors, -1)) or 0) <= _MOST_UNROLLED:
        return kept(tools.product(catalogue.base.unstack(factors, axis=-1)), x, axis, keepdims)
    products = catalogue.base.cumprod(extended(factors, 1, 1), -1)
    return kept(products[..., -1], x, axis, keepdims)


def extended(x: Variable, count: Any, value: Any) -> Variable:
    """Append `count` copies of `value` to the last axis."""
    shape = tools.vector([catalogue.base.shape_of(x)[:-1], count])
    return catalogue.base.concat(
        [x, catalogue.base.broadcast_to(tools.tensor(value, x.dtype), shape)], -1
    )


def _ordered(x: Variable) -> Variable:
    """Map uint64 to int64 or back, keeping the order, since onnxruntime cannot compare uint64."""
    return tools.tensor(x, np.int64) + np.iinfo(np.int64).min


def extreme(op_type: str, x: Variable, axis: Axes | Variable, keepdims: bool) -> Any:
    """A maximum or minimum that propagates NaN, which onnxruntime's own overlooks."""
    reduce = getattr(onnx, op_type)
    if x.dtype == np.uint64:
        return _ordered(reduce(_ordered(x), axes(x, axis), keepdims=keepdims))
    found = reduce(x, axes(x, axis), keepdims=keepdims)
    if not tools.is_float(x) or imported_patterns.is_imported(x):
        return found
    return onnx.Where(catalogue.math.has_nan(x, axis, keepdims=keepdims), np.nan, found)


def position(op_type: str, x: Variable, axis: Axes, keepdims: bool) -> Any:
    """The index of the first maximum or minimum, or of the first NaN."""
    if axis is None or len(axis) != 1 or x.shape == ():
        return kept(position(op_type, rows(x, axis), (-1,), False), x, axis, keepdims)
    options = {"axis": axes(x, axis)[0], "keepdims": keepdims}
    found = getattr(onnx, op_type)(_ordered(x) if x.dtype == np.uint64 else x, **options)
    if not tools.is_float(x) or imported_patterns.is_imported(x):
        return found
    flags = catalogue.math.isnan(x)
    has_nan = catalogue.math.any(flags, axis, keepdims=keepdims)
    return onnx.Where(has_nan, onnx.ArgMax(flags, **options), found)


def ranked(x: Variable, k: Any, is_falling: bool) -> list[Variable]:
    """The first `k` of the sorted last axis, and their positions. A NaN counts as the greatest."""
    if imported_patterns.is_imported(x):
        return list(onnx.TopK(x, [k], axis=-1, largest=is_falling))
    keys = _ordered(x) if x.dtype == np.uint64 else x
    if tools.is_float(x):
        keys = arithmetic.wider(x) if x.dtype != np.float64 else x
        held = catalogue.math.minimum(keys, arithmetic.greatest(keys))
        keys = onnx.Where(catalogue.math.isnan(x), np.inf, held)
    _, positions = onnx.TopK(keys, [k], axis=-1, largest=is_falling)
    return [onnx.GatherElements(x, positions, axis=-1), positions]


def distinct(x: Variable) -> list[Variable]:
    """The values, where each element is among them, and their counts. No NaN equals another."""
    flat = keys = catalogue.base.reshape(x, (-1,))
    if x.dtype == np.uint64:
        keys = _ordered(flat)
    elif tools.is_float(x):
        is_nan = catalogue.math.isnan(flat)
        numbered = onnx.Unique(onnx.Where(is_nan, 0, flat), sorted=False)[2]
        keys = onnx.Where(is_nan, -1 - catalogue.base.range(catalogue.base.size(x)), numbered)
    _, firsts, places, counts = onnx.Unique(keys, sorted=False)
    return [catalogue.base.gather(flat, firsts), places, counts]


def distinct_slices(x: Variable, axis: int, sorted: bool) -> list[Variable]:
    """onnxruntime cannot order a NaN, so each element is replaced by its rank among the others."""
    keys = x
    if tools.is_float(x) or x.dtype == np.uint64:
        values, places, _ = distinct(x)
        ranks = catalogue.base.invert_permutation(catalogue.math.argsort(values))
        keys = catalogue.base.reshape_as(catalogue.base.gather(ranks, places), x)
    _, firsts, places, counts = onnx.Unique(keys, axis=axis, sorted=sorted)
    return [catalogue.base.gather(x, firsts, axis), firsts, places, counts]


def top_k(x: Variable, k: Any, sorted: bool) -> list[Variable]:
    values, positions = ranked(x, k, True)
    if sorted:
        return [values, positions]
    rising, _ = ranked(positions, k, False)
    return [onnx.GatherElements(x, rising, axis=-1), rising]


def running_sum(x: Variable, axis: Axes, exclusive: bool, reverse: bool) -> Any:
    if axis is not None and len(axis) == 1 and x.shape != ():
        return onnx.CumSum(x, axis[0], exclusive=exclusive, reverse=reverse)
    return from_rows(onnx.CumSum(rows(x, axis), -1, exclusive=exclusive, reverse=reverse), x, axis)


def running_product(x: Variable, axis: Axes, exclusive: bool, reverse: bool) -> Variable:
    """Each trip doubles the number of factors that an element holds."""
    factors = rows(arithmetic.at_least_single(x), axis)
    factors = catalogue.base.reverse(factors, -1) if reverse else factors
    steps = catalogue.base.range(catalogue.base.size_at(factors, -1))

    def earlier(values: Variable, by: Variable | int) -> Variable:
        taken = catalogue.base.gather(values, catalogue.math.maximum(steps - by, 0), -1)
        return tools.tensor(onnx.Where(steps >= by, taken, 1))

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        products, reach = variables
        return [reach < catalogue.base.size(steps), products * earlier(products, reach), reach * 2]

    initial = [earlier(factors, 1) if exclusive else factors, tools.tensor(1, np.int64)]
    products = control_flow.loose_loop(tools.program(), initial, trip).outputs[0]
    return from_rows(catalogue.base.reverse(products, -1) if reverse else products, x, axis)
