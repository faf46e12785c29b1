"""Strided slices, rewritten into the few calls that Java gets right."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.arguments.subscripts import Masks, count_indexed_axes, subscript
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from .calls import called_with, integers
from .tensors import may_be_vector, may_give_one_element

_LARGEST = 2**31 - 1
"""Java reads a bound as an int32."""


def index_along(x: Variable, axis: int, key: object) -> Variable:
    return x[(*[slice(None)] * tools.from_front(axis, x), key)]


def slice_along(x: Variable, axis: int, start: int | None, stop: int | None) -> Variable:
    return index_along(x, axis, slice(start, stop))


def _subscript_of(op: Op) -> list[Any]:
    """The subscript that a strided slice stands for, with no ellipsis."""
    arguments = op.arguments
    x = arguments["x"]
    begin, end, strides = (tuple(integers(arguments[name])) for name in ("begin", "end", "strides"))
    key = list(subscript(begin, end, strides, Masks.among(arguments)))
    at = key.index(...)
    is_open = x.ndim is None and not arguments["ellipsis_mask"]
    whole_axes = 0 if is_open else tools.rank_of(x) - count_indexed_axes(key)
    return [*key[:at], *[slice(None, None, 1)] * whole_axes, *key[at + 1 :]]


def _with_positive_step(part: slice, size: int | None) -> slice:
    """The slice with a positive step. If the step was negative, the caller reverses the axis."""
    bounds = [part.start, part.stop]
    if part.step < 0:
        bounds = [None if bound is None else -1 - bound for bound in bounds]
    if size is not None:
        bounds = list(slice(*bounds).indices(size)[:2])
    start, stop = (None if x is None else min(max(x, -_LARGEST), _LARGEST) for x in bounds)
    return slice(start or None, None if stop in (size, _LARGEST) else stop, abs(part.step))


def _with_tensor_bounds(op: Op, is_trained: bool) -> Any:
    """A strided slice whose bounds only a run can tell. Java needs them resolved."""
    arguments = op.arguments
    x, strides = arguments["x"], integers(arguments["strides"])
    if arguments["ellipsis_mask"] or arguments["new_axis_mask"] or min(strides or [1]) < 0:
        tools.refuse("only a run can tell its bounds")
    if is_trained and _has_wrong_gradient(op):
        return _mean_of_two_copies(op)
    begin, end = (tools.tensor(arguments[name], np.int64) for name in ("begin", "end"))
    count = begin.spec.size or end.spec.size or tools.refuse("only a run can count its bounds")
    sizes = catalogue.base.shape_of(x)[:count]
    begin, end = (
        catalogue.math.minimum(catalogue.math.maximum(at + sizes * (at < 0), 0), sizes)
        for at in (begin, end)
    )
    return called_with(op, begin=begin, end=end, strides=strides or [1] * count)


def _has_wrong_gradient(op: Op) -> bool:
    """Java's gradient is wrong if `x` has only one long axis, or if the slice is one element."""
    return may_be_vector(op.arguments["x"]) or may_give_one_element(op)


def _mean_of_two_copies(op: Op) -> Variable:
    """Slice two stacked copies of `x` and average them, which avoids Java's wrong gradient."""
    given = op.arguments
    masks = {name: given[name] << 1 for name in ("begin_mask", "end_mask", "shrink_axis_mask")}
    bounds = {
        name: tools.option(tools.vector([first, tools.tensor(given[name])]))
        for name, first in (("begin", 0), ("end", 2), ("strides", 1))
        if given[name] is not None
    }
    twice = op.replace(x=catalogue.base.stack([given["x"]] * 2), **bounds, **masks)
    sliced: Variable = strided_slice(twice, is_trained=False)
    return catalogue.math.reduce_mean(sliced, 0)


def _plain_slice(x: Variable, parts: Sequence[slice], is_trained: bool) -> Variable:
    sliced = x[tuple(parts)]
    assert sliced.op is not None
    if is_trained and _has_wrong_gradient(sliced.op):
        return _mean_of_two_copies(sliced.op)
    sizes = x.shape or [None] * len(parts)
    if all(size or _is_always_inside(part) for part, size in zip(parts, sizes, strict=True)):
        return sliced
    return tools.tensor(_with_tensor_bounds(sliced.op, False))


def _is_always_inside(part: slice) -> bool:
    start = part.start or 0
    return start >= 0 and part.stop in (None, start + 1)


def strided_slice(op: Op, is_trained: bool) -> Any:
    """Java ignores an ellipsis, and may crash on a negative step or beside a new axis."""
    arguments = op.arguments
    x, bounds = arguments["x"], (arguments["begin"], arguments["end"])
    if any(isinstance(bound, Variable) and tools.known(bound) is None for bound in bounds):
        return _with_tensor_bounds(op, is_trained)
    key = _subscript_of(op)
    items = [item for item in key if item is not None]
    parts = [
        item if isinstance(item, slice) else slice(item, item + 1 or None, 1) for item in items
    ]
    if backwards := [axis for axis, part in enumerate(parts) if part.step < 0]:
        x = catalogue.base.reverse(x, backwards)
    parts = [
        _with_positive_step(part, size)
        for part, size in zip(parts, x.shape or [None] * len(parts), strict=True)
    ]
    if any(part != slice(None, None, 1) for part in parts):
        x = _plain_slice(x, parts, is_trained)
    if dropped := [axis for axis, item in enumerate(items) if not isinstance(item, slice)]:
        x = catalogue.base.squeeze(x, dropped)
    remaining = [item for item in key if item is None or isinstance(item, slice)]
    for axis in (axis for axis, item in enumerate(remaining) if item is None):
        x = catalogue.base.expand_dims(x, axis)
    return x
