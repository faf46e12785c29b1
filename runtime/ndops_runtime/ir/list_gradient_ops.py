"""Built-in ops for the gradients of tensor lists, and for the tapes of loops.

A tape is a list of a loop variable's value at each trip, which the backward loop reads. The
gradient of a list is a list too, in which an unwritten position stands for zeros. So reading one
element has a gradient of one element, however long the list is. These ops check and copy nothing,
and their lists may hold lists. The gradient of each op is built from the others.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ops.catalogue import catalogue
from ..ops.op import Gradients
from ..public_paths import public
from ..values.specs import TensorListSpec, TensorSpec, fits
from ..values.types import Array, TensorList
from .structural_ops import BuiltIn, built_in_descriptor
from .variable import Variable

Positions = Array | tuple[int, ...] | None


def is_list(variable: Variable) -> bool:
    return isinstance(variable.spec, TensorListSpec)


def empty_list(like: Variable) -> Variable:
    """An empty list with the dtype of `like`. Its node does not depend on `like`."""
    return like.program.apply(Empty(TensorListSpec(None, like.dtype)))[0]


def zeros_like(variable: Variable) -> Variable:
    return empty_list(variable) if is_list(variable) else catalogue.base.zeros_like(variable)


def sum_of_gradients(first: Variable, second: Variable) -> Variable:
    return Sum(first, second).output_variable() if is_list(first) else first + second


@public("ndops.runtime")
class Empty(BuiltIn):
    descriptor = built_in_descriptor("empty_list", "spec")

    def compute(self, spec: TensorSpec) -> TensorList:
        return TensorList((), spec.dtype)


class _GivesList(BuiltIn):
    descriptor = built_in_descriptor("list", "")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (TensorListSpec(None, self[self.descriptor.parameters[0].name].dtype),)


@public("ndops.runtime")
class Put(_GivesList):
    """The list with `x` at `index`. With no `x`, that position is cleared."""

    descriptor = built_in_descriptor("put", "items index x")

    def compute(self, items: TensorList, index: Array | int, x: Array | None) -> TensorList:
        return items.updated([(np.asarray(index).item(), x)])

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return put_gradients(grads[0], self["index"], self["x"])


def put_gradients(grad: Variable, index: object, x: Variable | None) -> Gradients:
    return {
        "items": Put(grad, index).output_variable(),
        "x": None if x is None else Get(grad, index, x.spec._replace(), x).output_variable(),
    }


@public("ndops.runtime")
class Get(BuiltIn):
    """The element at `index`. If there is none, zeros like `like`."""

    descriptor = built_in_descriptor("get", "items index spec like")

    def compute(
        self, items: TensorList, index: Array | int, spec: TensorSpec, like: Array | None
    ) -> Array | TensorList:
        element = items.get(np.asarray(index).item())
        if isinstance(spec, TensorListSpec):
            return TensorList((), spec.dtype) if element is None else element
        if element is None:
            return np.zeros_like(like)
        if element.shape != spec.shape and not fits(element.shape, spec.shape):
            raise ValueError(f"a loop variable of shape {spec.shape} came to have {element.shape}")
        return element

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"items": one_element(grads[0], self["index"]), "like": None}


def one_element(x: Variable, index: object) -> Variable:
    return Put(empty_list(x), index, x).output_variable()


@public("ndops.runtime")
class Sum(_GivesList):
    descriptor = built_in_descriptor("sum_lists", "first second")

    def compute(self, first: TensorList, second: TensorList) -> Any:
        return _sum(first, second)

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"first": grads[0], "second": grads[0]}


def _sum(first: Any, second: Any) -> Any:
    """Add two arrays, or two lists in time proportional to the shorter. The first may be None."""
    if first is None:
        return second
    if not isinstance(first, TensorList):
        return np.asarray(first + second)
    longer, shorter = (first, second) if first.count >= second.count else (second, first)
    return longer.updated((at, _sum(longer.get(at), x)) for at, x in shorter.entries())


@public("ndops.runtime")
class Shifted(_GivesList):
    """The list with a gap opened at `index`, or with that position closed up.

    A negative index counts from the end of `like`.
    """

    descriptor = built_in_descriptor("shifted", "items index like opens")

    def compute(
        self, items: TensorList, index: Array | int, like: TensorList, opens: bool
    ) -> TensorList:
        gap = np.asarray(index).item()
        gap += like.count if gap < 0 else 0
        step = 1 if opens else -1
        return TensorList((), items.dtype).updated(
            (at + step if at >= gap else at, x) for at, x in items.entries() if opens or at != gap
        )

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        undone = Shifted(grads[0], self["index"], self["like"], not self["opens"])
        return {"items": undone.output_variable(), "like": None}


# The next three relate the pieces of a tensor to the positions of a list. The pieces are its
# slices along `axis`, or its blocks of `sizes` rows. They lie at `positions`, by default in
# order. With `last_only`, a piece is left out if a later one has its position.
_LAYOUT = "axis positions sizes last_only"


def _pieces(
    x: Array, axis: int | None, positions: Positions, sizes: Positions, last_only: bool | None
) -> list[tuple[int, Array]]:
    """Views of `x`, each with its position."""
    if sizes is None:
        rows = np.moveaxis(x, axis or 0, 0)
        views = [rows[at, ...] for at in range(len(rows))]
    else:
        counts = np.ravel(sizes)
        counts = np.where(counts < 0, len(x) - counts[counts >= 0].sum(), counts)
        views = np.split(x, np.cumsum(counts)[:-1])
    listed = [-1] if positions is None else np.ravel(positions).tolist()
    placed = list(enumerate(views) if listed == [-1] else zip(listed, views, strict=True))
    return list(dict(placed).items()) if last_only else placed


def _layout_of(op: BuiltIn) -> list[object]:
    return [op[name] for name in _LAYOUT.split()]


@public("ndops.runtime")
class Pieces(_GivesList):
    """A list of the pieces of `x`. Those at one position are added up."""

    descriptor = built_in_descriptor("pieces", f"x {_LAYOUT}")

    def compute(self, x: Array, **layout: Any) -> TensorList:
        totals: dict[int, Array] = {}
        for position, piece in _pieces(x, **layout):
            totals[position] = _sum(totals.get(position), piece)
        return TensorList((), x.dtype).updated(totals.items())

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"x": Joined(grads[0], self["x"], *_layout_of(self)).output_variable()}


@public("ndops.runtime")
class Joined(BuiltIn):
    """A tensor like `like`, whose pieces are the list's elements."""

    descriptor = built_in_descriptor("joined", f"items like {_LAYOUT}")

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return (self["like"].spec,)

    def compute(self, items: TensorList, like: Array, **layout: Any) -> Array:
        joined = np.zeros(like.shape, like.dtype)
        for position, piece in _pieces(joined, **layout):
            if (element := items.get(position)) is not None:
                piece[...] = element
        return joined

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        return {"items": Pieces(grads[0], *_layout_of(self)).output_variable(), "like": None}


@public("ndops.runtime")
class Cleared(_GivesList):
    """The list without the positions at which the pieces of `like` lie."""

    descriptor = built_in_descriptor("cleared", f"items like {_LAYOUT}")

    def compute(self, items: TensorList, like: Array, **layout: Any) -> TensorList:
        return items.updated((position, None) for position, _ in _pieces(like, **layout))

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        cleared = Cleared(grads[0], self["like"], *_layout_of(self))
        return {"items": cleared.output_variable(), "like": None}


def filling_gradients(grad: Variable, x: Variable, *layout: object) -> Gradients:
    """The gradients of an op that writes the pieces of `x` into a list."""
    return {
        "items": Cleared(grad, x, *layout).output_variable(),
        "x": Joined(grad, x, *layout).output_variable(),
    }
