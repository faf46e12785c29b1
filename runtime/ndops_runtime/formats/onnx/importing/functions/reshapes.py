"""Ops that give a tensor another shape."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.numerics.axes import every_axis, if_empty
from .....ops.catalogue import catalogue
from ....conversion import tools
from ....importing.free_sizes import remaining_size, zeros_stay


def reshape(data: Variable, shape: Variable, allowzero: bool) -> Variable:
    """Without `allowzero`, a 0 stands for the size that `data` has there."""
    base, sizes = catalogue.base, tools.known(shape)
    if sizes is not None:
        kept = [
            base.size_at(data, at) if size == 0 and not allowzero else size
            for at, size in enumerate(np.ravel(sizes).tolist())
        ]
        return _reshape_with_known_rest(data, tools.option(kept))
    if allowzero or zeros_stay(data, shape):
        return _reshape_with_known_rest(data, shape)
    count, own = shape.spec.size, base.shape_of(data)
    if count is None or data.ndim is None or count > data.ndim:
        own = base.concat([own, base.zeros_like(shape)])
    if count is None or count != data.ndim:
        own = base.slice(own, [0], tools.option([base.size(shape)]))
    copied = base.select(catalogue.math.equals(shape, 0), own, shape)
    if any(is_told := [bool(size) for size in shape.spec.elements or ()]):
        copied = base.select(np.array(is_told), shape, copied)  # so that these stay known
    return base.reshape(data, copied)


def _reshape_with_known_rest(data: Variable, shape: Variable | list[int]) -> Variable:
    if isinstance(shape, Variable) and (rest := remaining_size(data, shape)) is not None:
        is_rest = np.array([size == -1 for size in shape.spec.elements or ()])
        shape = catalogue.base.select(is_rest, rest, shape)
    return catalogue.base.reshape(data, shape)


def axes_or_all(axes: Variable | list[int] | None, data: Variable) -> Any:
    """To ONNX, an empty list of axes stands for all of them."""
    if not isinstance(axes, Variable):
        return axes or None
    if axes.spec.size is None and tools.known(axes) is None:
        return if_empty(axes, every_axis(data))
    return None if axes.spec.size == 0 or tools.known(axes) == [] else axes


def squeeze(data: Variable, axes: Variable | list[int] | None = None) -> Variable:
    listed = tools.known(axes)
    if not listed or data.shape is None:
        return catalogue.base.squeeze(data, tools.option(axes_or_all(axes, data)))
    gone = {tools.from_front(axis, data) for axis in np.ravel(listed).tolist()}
    sizes = {data.shape[axis] for axis in gone}
    if sizes - {1, None}:
        tools.refuse(f"the axes {listed} of shape {data.shape} must have size 1")
    if None not in sizes:
        return catalogue.base.squeeze(data, sorted(gone))
    # ND4J's squeeze would keep an axis that turns out longer, so its rank is not known.
    kept = [size for axis, size in enumerate(tools.sizes_of(data)) if axis not in gone]
    return catalogue.base.reshape(data, tools.option(kept))


def unsqueeze(data: Variable, axes: Variable | list[int]) -> Variable:
    """The axes are known, and count those of the result."""
    listed: list[int] = np.ravel(tools.known(axes)).tolist()
    if len(listed) > 1 and min(listed) < 0:
        listed = [tools.from_front(axis, tools.rank_of(data) + len(listed)) for axis in listed]
    if len(set(listed)) < len(listed):
        tools.refuse(f"axes {tools.known(axes)} names an axis twice")
    for axis in sorted(listed):
        data = catalogue.base.expand_dims(data, axis)
    return data


def expand(data: Variable, shape: Variable) -> Variable:
    """It broadcasts both ways: where `shape` has a 1, `data` keeps its size."""
    base, count = catalogue.base, shape.spec.size
    if (count or 0) > tools.MOST_AXES:
        tools.refuse(f"its shape has {count} sizes")
    if data.shape is None or count is None:
        return base.broadcast_to(data, base.broadcast_shapes(base.shape_of(data), shape))
    extra = count - len(data.shape)
    if extra >= 0 and set(data.shape) <= {1}:
        return base.broadcast_to(data, tools.option(shape))
    own = tools.vector([[1] * extra, base.shape_of(data)]) if extra > 0 else base.shape_of(data)
    wanted = tools.vector([[1] * -extra, shape]) if extra < 0 else shape
    target = base.select(catalogue.math.equals(wanted, 1), own, wanted)
    is_settled = [size not in (1, None) for size in (1,) * extra + data.shape]
    told = target.spec.elements or (None,) * len(is_settled)
    if any(settled and size is None for settled, size in zip(is_settled, told, strict=True)):
        target = base.select(np.array(is_settled), own, target)
    return base.broadcast_to(data, tools.option(target))
