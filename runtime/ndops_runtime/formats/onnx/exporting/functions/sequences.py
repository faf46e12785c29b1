"""Tensor lists. A sequence holds the written elements, and a boolean marks each position."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .....ir import control_flow
from .....ir.structural_ops import BuiltIn, built_in_descriptor
from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values import dtypes
from .....values.specs import TensorListSpec, TensorSpec
from .....values.types import DType, TensorList
from ....conversion import tools
from . import onnx


class Marks(BuiltIn):
    """Which positions of a list are written. In a bare sequence, all are."""

    __slots__ = ()
    descriptor = built_in_descriptor("marks", "items")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (TensorSpec((None,), dtypes.BOOL),)


class Marked(BuiltIn):
    """The list that a sequence and its marks stand for."""

    __slots__ = ()
    descriptor = built_in_descriptor("marked", "sequence marks")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (TensorListSpec(None, self["sequence"].dtype),)


def marks_of(items: Variable) -> Variable:
    return Marks(items).output_variable()


def all_marked(items: Variable) -> Any:
    return onnx.Expand(tools.tensor(True), [onnx.SequenceLength(items)])


def with_marks(sequence: Variable, marks: Variable) -> Variable:
    return Marked(sequence, marks).output_variable()


def of_dtype(items: Variable, dtype: DType) -> Variable:
    """A list takes its dtype from the first element written. A sequence has one from the start."""
    is_same = dtypes.name_of(items.dtype) == dtypes.name_of(dtype)
    return with_marks(items if is_same else onnx.SequenceEmpty(dtype=dtype), marks_of(items))


def create(size: Any, dtype: DType) -> Variable:
    return with_marks(onnx.SequenceEmpty(dtype=dtype), onnx.Expand(tools.tensor(False), [size]))


def from_constant(items: TensorList) -> Variable:
    """A list that an op was given as a constant."""
    sequence = onnx.SequenceEmpty(dtype=items.dtype)
    for _, element in items.entries():
        sequence = onnx.SequenceInsert(sequence, element)
    return with_marks(sequence, tools.tensor([element is not None for element in items], bool))


def place(items: Variable, index: Any) -> Variable:
    """Where a position of the list lies in the sequence."""
    earlier: Variable = onnx.Slice(marks_of(items), [0], [index])
    return catalogue.math.count_nonzero(earlier)


def write(items: Variable, x: Variable, index: Any) -> Variable:
    index, at = tools.tensor(tools.scalar(index), np.int64), place(items, index)
    items, marks = of_dtype(items, x.dtype), marks_of(items)
    is_taken = catalogue.math.any(onnx.Slice(marks, [index], [index + 1]))
    others = control_flow.cond(
        tools.program(), is_taken, lambda: onnx.SequenceErase(items, at), lambda: items
    )
    sequence = onnx.SequenceInsert(others, x, at)
    added = catalogue.math.maximum(index + 1 - catalogue.base.size(marks), 0)
    marks = onnx.Concat(marks, onnx.Expand(tools.tensor(False), [added]), axis=0)
    return with_marks(
        sequence,
        marks | catalogue.math.equals(catalogue.base.range(catalogue.base.size(marks)), index),
    )


def _write_each(items: Variable, at: Variable, element: Callable[[Variable], Variable]) -> Variable:
    """The list, with `element(step)` written at each position `at[step]`."""

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        step, so_far = variables
        grown = write(so_far, element(step), catalogue.base.gather(at, step))
        return [step < catalogue.base.size(at), step + 1, grown]

    return control_flow.loose_loop(
        tools.program(), [tools.tensor(0, np.int64), items], trip
    ).outputs[1]


def without_gaps(items: Variable) -> Variable:
    marks = marks_of(items)
    gaps = catalogue.base.argwhere(~marks & catalogue.math.any(marks))[:, 0]
    return _write_each(items, gaps, lambda _: catalogue.base.zeros_like(onnx.SequenceAt(items, 0)))


def pick(items: Variable, at: Variable) -> Any:
    count = catalogue.base.size(at)

    def element(step: Variable) -> Variable:
        return catalogue.lists.read_list(items, catalogue.base.gather(at, step))

    def some() -> Variable:
        rows = _write_each(create(0, items.dtype), catalogue.base.range(count), element)
        return catalogue.lists.stack_list(rows)

    if tools.known(count):
        return some()
    return control_flow.cond(
        tools.program(), count > 0, some, lambda: onnx.SequenceAt(items, 0)[None][:0]
    )


def scatter(items: Variable, at: Variable, x: Variable, axis: int) -> Variable:
    """The list, with the slices of `x` along that axis written at these positions."""
    return _write_each(items, at, lambda step: catalogue.base.gather(x, step, axis))


def split(items: Variable, x: Variable, parts: Variable) -> Variable:
    ends = catalogue.base.cumsum(parts)

    def part(step: Variable) -> Any:
        first, last = (catalogue.base.gather(bounds, step) for bounds in (ends - parts, ends))
        return onnx.Slice(x, [first], [last], [0])

    return _write_each(items, catalogue.base.range(catalogue.base.size(parts)), part)
