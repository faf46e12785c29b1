"""Tensor lists. A sequence holds the written elements, and a boolean marks each position."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .....ir.structural_ops import BuiltIn, built_in_descriptor
from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values import dtypes
from .....values.specs import TensorListSpec, TensorSpec
from .....values.types import DType, TensorList
from ....conversion import tools
from ....conversion.loops import counted_loop
from . import onnx


class Marks(BuiltIn):
    """Which positions of a list are written. In a bare sequence, all are."""

    descriptor = built_in_descriptor("marks", "items")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (TensorSpec((None,), dtypes.BOOL),)


class Marked(BuiltIn):
    """The list that a sequence and its marks stand for."""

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


def _write_each(items: Variable, at: Variable, element: Callable[[Variable], Variable]) -> Variable:
    """The list, with `element(step)` written at each position `at[step]`."""

    def write(step: Variable, so_far: Sequence[Variable]) -> list[Variable]:
        return [
            catalogue.lists.write_list(so_far[0], element(step), catalogue.base.gather(at, step))
        ]

    return counted_loop(catalogue.base.size(at), [items], write)[0]


def without_gaps(items: Variable) -> Variable:
    marks = marks_of(items)
    gaps = catalogue.base.argwhere(~marks & catalogue.math.any(marks))[:, 0]
    return _write_each(items, gaps, lambda _: catalogue.base.zeros_like(onnx.SequenceAt(items, 0)))


def pick(items: Variable, at: Variable) -> Variable:
    """A new list of the elements at these positions."""

    def element(step: Variable) -> Variable:
        return catalogue.lists.read_list(items, catalogue.base.gather(at, step))

    steps = catalogue.base.range(catalogue.base.size(at))
    return _write_each(create(0, items.dtype), steps, element)


def scatter(items: Variable, at: Variable, x: Variable, axis: int) -> Variable:
    """The list, with the slices of `x` along that axis written at these positions."""
    return _write_each(items, at, lambda step: catalogue.base.gather(x, step, axis))


def split(items: Variable, x: Variable, parts: Variable) -> Variable:
    ends = catalogue.base.cumsum(parts)

    def part(step: Variable) -> Any:
        first, last = (catalogue.base.gather(bounds, step) for bounds in (ends - parts, ends))
        return onnx.Slice(x, [first], [last], [0])

    return _write_each(items, catalogue.base.range(catalogue.base.size(parts)), part)
