"""Tell that a free size in a computed shape is one of a tensor's own.

`x.view(x.size(0), -1)` then has a known width, though its batch is free. Whatever cannot be
followed counts as unequal, which loses only knowledge.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...core import op as ops
from ...core.stock import stock
from ...core.variable import Variable
from ...values.specs import product
from . import tools

Axis = tuple[Variable, int]
_SAME_SHAPE = ("same", "same_along_axis", "broadcast")
_LONGEST_CHAIN = 30


def remaining_size(data: Variable, shape: Variable) -> int | None:
    """What the -1 in `shape` stands for, if each free size in it is one of `data`'s."""
    told = shape.spec.elements or ()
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


def _equal_axes(x: Variable, axis: int) -> Iterator[Axis]:
    """The axis, then those of earlier tensors from which it has its size."""
    current: Axis | None = x, axis
    for _ in range(_LONGEST_CHAIN):
        if current is not None:
            yield current
            current = _earlier_axis(*current)


def _earlier_axis(x: Variable, axis: int) -> Axis | None:
    if x.node is None or x.shape is None or not ops.is_stock(x.node.call):
        return None
    call, back = x.node.call, axis - len(x.shape)
    given = ops.arguments_of(call)
    if any(source.shape is None for source in x.node.inputs):
        return None
    if isinstance(call, stock.ops.Transpose) and isinstance(given["axes"], tuple) and given["axes"]:
        return given["x"], given["axes"][axis] % len(x.shape)
    if isinstance(call, stock.ops.Reshape) and isinstance(given["shape"], Variable):
        return _size_in(given["shape"], axis)
    if isinstance(call, stock.ops.Matmul):
        is_turned = given["transpose_x"] or given["transpose_result"]
        return (given["x"], axis) if given["y"].ndim == 2 and back < -1 and not is_turned else None
    if call.descriptor.shape_rule in _SAME_SHAPE:
        wide = [
            (source, len(shape) + back)
            for source in x.node.inputs
            if len(shape := source.shape or ()) >= -back and shape[back] != 1
        ]
        return wide[0] if len(wide) == 1 else None
    return None


def _size_in(sizes: Variable, at: int) -> Axis | None:
    """The axis whose size is element `at` of a tensor of sizes."""
    while sizes.node is not None and sizes.dtype.kind == "i" and sizes.ndim in (0, 1):
        call = sizes.node.call
        given = ops.arguments_of(call)
        if isinstance(call, stock.ops.ShapeOf):
            return given["x"], at
        if isinstance(call, stock.ops.SizeAt) and given["x"].ndim:
            return given["x"], given["axis"] % given["x"].ndim
        if isinstance(call, stock.ops.Concat):
            for sizes in given["xs"]:
                if sizes.spec.size is None:
                    return None
                if at < sizes.spec.size:
                    break
                at -= sizes.spec.size
        elif isinstance(call, stock.ops.Reshape | stock.ops.ExpandDims | stock.ops.Squeeze):
            sizes = given["x"]
        elif isinstance(call, stock.ops.Gather | stock.ops.StridedSlice):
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
