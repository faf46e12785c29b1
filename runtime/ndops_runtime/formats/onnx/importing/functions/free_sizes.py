"""Prove that a free size in a computed shape equals the size of one of a tensor's axes.

With that, `x.view(x.size(0), -1)` has a known width, although its batch size is free. If a size
cannot be traced, it counts as different. That is safe, and only leaves a shape less known.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .....ir.variable import Variable
from .....ops import op as ops
from .....ops.catalogue import catalogue
from .....values.specs import product
from ....conversion import tools

Axis = tuple[Variable, int]
_SAME_SHAPE = ("same", "same_along_axis", "broadcast")
_LONGEST_CHAIN = 30


def known_sizes(shape: Variable) -> Sequence[int | None]:
    """The elements of a shape, with None for a free one. There are none if it is too long."""
    count = shape.spec.size or 0
    return shape.spec.elements or [None] * (count if count <= tools.MOST_AXES else 0)


def reshape(data: Variable, sizes: Variable | list[Any]) -> Variable:
    """As the op, but a -1 becomes the size that it stands for, where that can be proved."""
    shape = tools.option(sizes)
    if isinstance(shape, Variable) and (rest := _remaining_size(data, shape)) is not None:
        shape = catalogue.base.select([size == -1 for size in known_sizes(shape)], rest, shape)
    return catalogue.base.reshape(data, shape)


def _remaining_size(data: Variable, shape: Variable) -> int | None:
    """What the -1 in `shape` stands for, if each free size in it is one of `data`'s."""
    told = known_sizes(shape)
    if data.shape is None or told.count(-1) != 1 or 0 in told:
        return None
    free = [at for at, size in enumerate(data.shape) if size is None]
    if told.count(None) != len(free):
        return None
    owners = {equal: at for at in free for equal in _equal_axes(data, at)}
    for source in (_size_in(shape, at) for at, size in enumerate(told) if size is None):
        equals = _equal_axes(*source) if source else ()
        owner = next((owners[equal] for equal in equals if equal in owners), None)
        if owner not in free:
            return None
        free.remove(owner)
    whole = product([size for size in data.shape if size is not None]) or 0
    part = product([size for size in told if size not in (None, -1)]) or 1
    return whole // part if whole % part == 0 else None


def zeros_stay(data: Variable, shape: Variable) -> bool:
    """Whether ONNX's rule that a 0 in `shape` copies the size from `data` can change nothing."""
    if data.shape is None or shape.spec.size is None or shape.spec.size > tools.MOST_AXES:
        return False
    for at, size in enumerate(known_sizes(shape)[: len(data.shape)]):
        source = None if size else _size_in(shape, at)
        if not size and (
            not source or {*_equal_axes(*source)}.isdisjoint(_emptying_axes(data, at))
        ):
            return False
    return True


def _equal_axes(x: Variable, axis: int) -> Iterator[Axis]:
    """The axis, and then the axes of earlier tensors that must have the same size."""
    current = [(x, axis)]
    for _ in range(_LONGEST_CHAIN):
        if len(current) == 1:
            yield current[0]
            current = _earlier_axes(*current[0])


def _emptying_axes(x: Variable, axis: int) -> Iterator[Axis]:
    """The axes that this one is broadcast from. If any of them is empty, so is this one."""
    found, latest = {(x, axis)}, {(x, axis)}
    for _ in range(_LONGEST_CHAIN):
        yield from latest
        latest = {earlier for one in latest for earlier in _earlier_axes(*one)} - found
        found |= latest


def _earlier_axes(x: Variable, axis: int) -> list[Axis]:
    """The axes of the node's inputs that determine this axis, or [] if they are not all known."""
    if x.node is None or x.shape is None or not ops.is_from_catalogue(x.node.call):
        return []
    call, back, sources = x.node.call, axis - len(x.shape), list(x.node.inputs)
    given = ops.arguments_of(call)
    if any(source.shape is None for source in sources):
        return []
    if (
        isinstance(call, catalogue.ops.Transpose)
        and isinstance(given["axes"], tuple)
        and given["axes"]
    ):
        return [(given["x"], given["axes"][axis] % len(x.shape))]
    if isinstance(call, catalogue.ops.Reshape) and isinstance(given["shape"], Variable):
        return list(filter(None, [_size_in(given["shape"], axis)]))
    if isinstance(call, catalogue.ops.Matmul):
        is_turned = given["transpose_x"] or given["transpose_result"]
        if is_turned or back == -1 or min(given["x"].ndim, given["y"].ndim) < 2:
            return []
        sources = [given["x"]] if back == -2 else [given["x"], given["y"]]
    elif call.descriptor.shape_rule not in _SAME_SHAPE:
        return []
    return [
        (source, len(shape) + back)
        for source in sources
        if len(shape := source.shape or ()) >= -back and shape[back] != 1
    ]


def _size_in(sizes: Variable, at: int) -> Axis | None:
    """The axis whose size is element `at` of a tensor of sizes."""
    while sizes.node is not None and sizes.dtype.kind == "i" and sizes.ndim in (0, 1):
        call = sizes.node.call
        given = ops.arguments_of(call)
        if isinstance(call, catalogue.ops.ShapeOf):
            return given["x"], at
        if isinstance(call, catalogue.ops.SizeAt) and given["x"].ndim:
            return given["x"], given["axis"] % given["x"].ndim
        if isinstance(call, catalogue.ops.Concat):
            for sizes in given["xs"]:
                if sizes.spec.size is None:
                    return None
                if at < sizes.spec.size:
                    break
                at -= sizes.spec.size
        elif isinstance(
            call, catalogue.ops.Reshape | catalogue.ops.ExpandDims | catalogue.ops.Squeeze
        ):
            sizes = given["x"]
        elif isinstance(call, catalogue.ops.Select) and sizes.ndim == 1:
            choices = tools.known_array(given["condition"])
            if choices is None or choices.shape != sizes.shape:
                return None
            sizes = given["x" if choices[at] else "y"]
            if not isinstance(sizes, Variable) or sizes.shape != choices.shape:
                return None
        elif isinstance(call, catalogue.ops.Gather | catalogue.ops.StridedSlice):
            sizes, count = given["x"], given["x"].spec.size
            if count is None or count > tools.MOST_AXES or sizes.ndim != 1:
                return None
            positions = tools.known_array(tools.built(call.replace(x=tools.tensor(range(count)))))
            if positions is None:
                return None
            at = int(positions.flat[at])
        else:
            return None
    return None
