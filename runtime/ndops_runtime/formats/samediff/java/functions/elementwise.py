"""Elementwise ops: broadcasting, comparing and selecting in the ways that Java gets right."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....values import dtypes
from .....values.specs import fits
from ....conversion import tools
from .calls import called_with


def is_alike(*tensors: Variable) -> bool:
    """Whether the tensors have the same shape on every run."""
    shape = tensors[0].shape
    return shape is not None and None not in shape and all(x.shape == shape for x in tensors)


def ones_beside(*tensors: Variable) -> Variable:
    """Ones of the shape that the tensors broadcast to. They pass no gradient."""
    ones = (catalogue.base.ones_like(as_numbers(x), dtype=dtypes.INT32) for x in tensors)
    return functools.reduce(operator.mul, ones)


def as_numbers(x: Variable) -> Variable:
    return tools.tensor(x, dtypes.INT32) if x.dtype == bool else x


def as_booleans(x: Variable) -> Variable:
    return x if x.dtype == bool else catalogue.math.not_equals(x, 0)


def root(x: Variable) -> Variable:
    """The square root, with a gradient of 0 at 0, where Java's norms give NaN."""
    return catalogue.math.sqrt(x + catalogue.math.equals(x, 0)) * catalogue.math.not_equals(x, 0)


def stretched(x: Variable, ones: Variable) -> Variable:
    """Broadcast `x` by multiplying it with ones, because Java has a gradient for that."""
    if is_alike(x, ones):
        return x
    numbers = as_numbers(x)
    return tools.tensor(numbers * tools.tensor(ones, numbers.dtype), x.dtype)


def broadcast(*tensors: Variable) -> list[Variable]:
    if is_alike(*tensors):
        return list(tensors)
    ones = ones_beside(*tensors)
    return [stretched(x, ones) for x in tensors]


def on_one_shape(op: Op) -> Any:
    """Broadcast `x` and `y` first, for an op that Java gets wrong when it has to broadcast."""
    x, y = broadcast(op.arguments["x"], op.arguments["y"])
    return called_with(op, x=x, y=y)


def compared(op: Op, x: Variable, y: Variable) -> Any:
    """Cast both to a common dtype first, because Java compares in the dtype of `x`."""
    shared = x.dtype if x.dtype == y.dtype else np.result_type(x.dtype, y.dtype)
    if shared.kind == "f" and x.dtype.kind in "iu":
        tools.refuse(f"no integers hold both {x.dtype} and {y.dtype}")
    return called_with(op, x=tools.tensor(x, shared), y=tools.tensor(y, shared))


def passed(x: Variable, condition: Variable) -> Variable:
    """`select(condition, x, 0)` in ops that have a gradient in Java."""
    if x.kind == "constant":
        return catalogue.base.select(condition, x, 0)
    # Without the bounds, an infinity or a NaN that is not selected would outlast the product.
    bound = catalogue.base.select(condition, *np.array([np.inf, 0], x.dtype))
    bounded = catalogue.math.minimum(catalogue.math.maximum(x, -bound), bound)
    return bounded * tools.tensor(condition, x.dtype)


def is_constant(x: Variable) -> bool:
    return x.kind == "constant"


def may_have_shape(x: Variable, shape: list[int]) -> bool:
    return fits(x.shape, tuple(shape))


def may_be_vector(x: Variable) -> bool:
    """Whether on some run at most one of its axes is longer than 1."""
    return sum((size or 1) > 1 for size in x.shape or ()) < 2


def is_empty(x: Variable) -> bool:
    return 0 in (x.shape or ())


def finite(x: Variable) -> Variable:
    """Replace infinities with the dtype's largest numbers."""
    largest = np.nextafter(*np.array([np.inf, 0], x.dtype))
    return catalogue.math.minimum(catalogue.math.maximum(x, -largest), largest)


def as_mask(op: Op, condition: Variable) -> Variable:
    """Reshape the condition of a select so that it broadcasts, even where it picks whole rows."""
    x, y = op.arguments["x"], op.arguments["y"]
    if op.arguments["broadcast"] or () in (x.shape, y.shape, condition.shape):
        return condition
    rank, own_rank = tools.rank_of(x), tools.rank_of(condition)
    may_pick_rows = fits(x.shape, y.shape) and fits((condition.spec.size,), x.shape[:1])
    if not may_pick_rows or tools.rank_of(y) < max(own_rank, 2):
        return condition
    pairs = zip((condition.shape or ())[::-1], x.shape[::-1], strict=False)
    may_broadcast = all(own in (None, 1) or size in (None, own) for own, size in pairs)
    column = [-1, *[1] * (rank - 1)]
    if not may_broadcast or (is_alike(x, y) and condition.spec.size is not None):
        return catalogue.base.reshape(condition, column)
    shape_of, equals = catalogue.base.shape_of, catalogue.math.equals
    picks_rows = equals(catalogue.base.size(condition), catalogue.base.size_at(x, 0))
    picks_rows &= catalogue.math.all(equals(shape_of(x), shape_of(y)))
    as_it_is = tools.vector([*[1] * (rank - own_rank), *tools.sizes_of(condition)])
    return catalogue.base.reshape(condition, as_it_is + (column - as_it_is) * picks_rows)


def select(op: Op, condition: Variable, x: Variable, y: Variable) -> Variable:
    """Broadcast the operands first, because Java's select does not."""
    condition, x, y = broadcast(as_mask(op, condition), x, y)
    return catalogue.base.select(condition, x, y, broadcast=False)
