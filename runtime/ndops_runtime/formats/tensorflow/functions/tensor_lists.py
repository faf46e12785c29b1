"""Tensor lists, and TensorFlow 1's tensor arrays: the steps that need a branch or a loop."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ir import control_flow
from ....ir.list_gradient_ops import is_list
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....values.specs import Shape
from ....values.types import DType
from ...conversion import tools
from ...samediff.tensor_arrays import Concatenated, Filled, Length


def full_sizes(shape: Variable | Shape | None) -> list[int] | None:
    """The elements' shape, if it is known in full. A list of scalars has an empty one."""
    sizes = tools.known(shape) if isinstance(shape, Variable) else shape
    if not isinstance(sizes, (list, tuple)):
        return None
    known = [size for size in sizes if size is not None and size >= 0]
    return known if len(known) == len(sizes) else None


def length_of(items: Variable) -> Variable:
    return Length(items).output_variable()


def stack(items: Variable, sizes: list[int] | None, count: int) -> Variable:
    """`count` is the list's length, or -1 if the model does not state it."""
    filled = Filled(items).output_variable()
    return tools.branch(
        sizes is None or count > 0 or catalogue.lists.size_list(filled) > 0,
        lambda: catalogue.lists.stack_list(filled),
        lambda: _no_rows(sizes, items.dtype),
    )


def gather(items: Variable, indices: Variable, shape: Variable | Shape | None) -> Variable:
    sizes, filled = full_sizes(shape), Filled(items).output_variable()
    return tools.branch(
        sizes is None or bool(indices.spec.size) or catalogue.base.size(indices) > 0,
        lambda: catalogue.lists.pick_list(filled, tools.option(indices)),
        lambda: _no_rows(sizes, items.dtype),
    )


def _no_rows(sizes: list[int] | None, dtype: DType) -> Variable:
    """An empty list cannot tell its elements' shape, so the model's `sizes` must."""
    rows: Variable = tools.built(catalogue.ops.Create([0, *(sizes or ())], dtype=dtype))
    return rows


def concat(items: Variable) -> list[Variable]:
    """The elements joined along their first axis, and the size of each on that axis."""

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        (lengths,) = variables
        at = catalogue.base.size(lengths)
        own = catalogue.base.shape_of(catalogue.lists.read_list(items, at))[:1]
        return [at < length_of(items), catalogue.base.concat([lengths, own])]

    (lengths,) = control_flow.loose_loop(
        tools.program(), [tools.tensor([], np.int64)], trip
    ).outputs
    return [Concatenated(items).output_variable(), lengths]


def contents(handle: Variable, flow_in: Variable) -> Variable:
    """The list behind a tensor array. Before version 3 of the ops, the first flow is a number."""
    return flow_in if is_list(flow_in) else handle
