"""Tensor lists, and TensorFlow 1's tensor arrays.

In TensorFlow a position that was never written reads as zeros. So a list whose elements have a
shape that is known in full begins as zeros. Any other gets them when it is stacked or gathered.
Reading one gap of such a list fails.

A tensor array is a handle and a "flow", which puts its ops in order. Here the flow is the list.
"""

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


def _in_full(shape: Variable | Shape | None) -> list[int] | None:
    """The elements' shape, if it is known in full. A list of scalars has an empty one."""
    sizes = tools.known(shape) if isinstance(shape, Variable) else shape
    if not isinstance(sizes, (list, tuple)):
        return None
    known = [size for size in sizes if size is not None and size >= 0]
    return known if len(known) == len(sizes) else None


def _zeros(count: Variable | int, sizes: list[int] | Variable, dtype: DType) -> Variable:
    shape = tools.option(tools.vector([count, tools.tensor(sizes, np.int64)]))
    zeros: Variable = tools.built(catalogue.ops.Create(shape, dtype=dtype))
    return zeros


def reserved(count: Variable | int, shape: Variable | Shape | None, dtype: DType) -> Variable:
    sizes = _in_full(shape)
    if sizes is not None:
        return catalogue.lists.unstack_list(_zeros(count, sizes, dtype))
    items: Variable = tools.built(catalogue.ops.CreateList(tools.scalar(count), dtype=dtype))
    return items


def length_of(items: Variable) -> Variable:
    return Length(items).output_variable()


def stacked(items: Variable, shape: Variable | Shape | None, count: int = -1) -> Variable:
    """`count` is the list's length, if the model states it."""
    sizes, items = _in_full(shape), Filled(items).output_variable()
    if sizes is not None and count <= 0:  # an empty list cannot tell its elements' shape
        rows = control_flow.cond(
            tools.program(),
            catalogue.lists.size_list(items) > 0,
            lambda: catalogue.lists.stack_list(items),
            lambda: _zeros(0, sizes, items.dtype),
        )
        assert isinstance(rows, Variable)
    else:
        rows = catalogue.lists.stack_list(items)
    length = count if count >= 0 else length_of(items)
    if items.dtype.kind == "U":
        return rows
    missing = length - catalogue.base.size_at(rows, 0)
    zeros = _zeros(
        missing, catalogue.base.shape_of(rows)[1:] if sizes is None else sizes, rows.dtype
    )
    whole = catalogue.base.concat([rows, zeros])
    return whole if sizes is None else catalogue.base.reshape(whole, tools.option([length, *sizes]))


def gathered(items: Variable, indices: Variable, shape: Variable | Shape | None) -> Variable:
    sizes, items = _in_full(shape), Filled(items).output_variable()
    if sizes is None or indices.spec.size:
        return catalogue.lists.pick_list(items, tools.option(indices))
    rows = control_flow.cond(
        tools.program(),
        catalogue.base.size(indices) > 0,
        lambda: catalogue.lists.pick_list(items, indices),
        lambda: _zeros(0, sizes, items.dtype),
    )
    assert isinstance(rows, Variable)
    return rows


def concatenated(items: Variable) -> list[Variable]:
    """The elements joined along their first axis, and the size of each on that axis."""

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        (lengths,) = variables
        at = catalogue.base.size(lengths)
        own = catalogue.base.shape_of(catalogue.lists.read_list(items, at))[:1]
        return [at < length_of(items), catalogue.base.concat([lengths, own])]

    lengths = control_flow.loose_loop(tools.program(), [tools.tensor([], np.int64)], trip).outputs[
        0
    ]
    return [Concatenated(items).output_variable(), lengths]


def contents(handle: Variable, flow_in: Variable) -> Variable:
    """The list behind a tensor array. Before version 3 of the ops, the first flow is a number."""
    return flow_in if is_list(flow_in) else handle
