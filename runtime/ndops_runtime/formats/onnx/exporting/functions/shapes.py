"""Shapes as options, and the ops that only rearrange."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .....ir.variable import Variable
from .....kernels.base.selecting import may_pick_rows
from .....ops.catalogue import catalogue
from .....values.types import DType
from ....conversion import tools
from ....conversion.op_calls import called_with as called_with
from ....conversion.op_calls import result_dtype as result_dtype
from . import onnx

Sizes: TypeAlias = Sequence[Any] | Variable
"""Integers, of which any or all may be tensors."""


def is_scalar(x: Variable) -> bool:
    return x.shape == ()


def zero(dtype: DType) -> Variable:
    return tools.tensor(np.zeros((), dtype))


def listed(option: Sizes) -> Variable:
    """An option of several integers, as one int64 vector."""
    if not isinstance(option, Variable):
        return tools.vector(option)
    return tools.tensor(option if option.ndim == 1 else onnx.Reshape(option, [-1]), np.int64)


def entries(option: Sizes) -> list[Any]:
    """An option of several integers, as a list. Those that only a run can tell are Variables."""
    if not isinstance(option, Variable):
        return list(option)
    if option.spec.size is None:
        tools.refuse(f"it needs the length of {option.name!r}, which is not known")
    vector = listed(option)
    return [tools.scalar(catalogue.base.gather(vector, at)) for at in range(option.spec.size)]


def led_by_ones(sizes: Variable, length: Variable) -> Any:
    return onnx.Pad(sizes, [length - catalogue.base.size(sizes), 0], 1)


def with_an_axis(x: Variable) -> Variable:
    if x.shape:
        return x
    sizes = catalogue.base.shape_of(x)
    return catalogue.base.reshape(
        x, led_by_ones(sizes, catalogue.math.maximum(catalogue.base.size(sizes), 1))
    )


def checked(x: Variable, holds: Variable) -> Any:
    """`x`, but the run fails unless the condition holds. ONNX has no op that asserts."""
    return onnx.Gather(onnx.Unsqueeze(x, [0]), tools.tensor(~holds, np.int64))


def reshaped(x: Variable, shape: Sizes) -> Any:
    if isinstance(shape, Variable):
        return onnx.Reshape(x, listed(shape), allowzero=True)
    if 0 in shape and -1 in shape:  # ND4J then leaves the zeros out of the count
        count = tools.product(catalogue.math.maximum(size, 1) for size in tools.sizes_of(x))
        rest = count // tools.product(size for size in shape if size > 0)
        shape = [rest if size == -1 else size for size in shape]
        return onnx.Reshape(x, shape, allowzero=True)
    return onnx.Reshape(x, shape, allowzero=True if 0 in shape else None)


def squeezed(x: Variable, axis: Sizes | None) -> Any:
    """ndops keeps a named axis whose size is not 1, but ONNX's Squeeze would fail on it."""
    if is_scalar(x) or not (isinstance(axis, Variable) or axis):
        return onnx.Squeeze(x)
    if x.shape is not None and not isinstance(axis, Variable):
        named = {tools.from_front(at, x): x.shape[at] for at in axis}
        if None not in named.values():
            dropped = sorted(at for at, size in named.items() if size == 1)
            return onnx.Squeeze(x, dropped) if dropped else x
    sizes = catalogue.base.shape_of(x)
    rank = catalogue.base.size(sizes)
    is_named = catalogue.math.equals(catalogue.base.range(rank)[:, None], listed(axis) % rank)
    is_named = catalogue.math.any(is_named, 1)
    stays = ~is_named | catalogue.math.not_equals(sizes, 1)
    return onnx.Reshape(x, onnx.Compress(sizes, stays, axis=0), allowzero=True)


def swapped(x: Variable) -> Variable:
    """Each matrix transposed. A vector stays as it is."""
    return tools.moved_axis(x, -1, -2) if tools.rank_of(x) > 1 else x


def repeated(x: Variable, repeats: Sequence[int], axis: int) -> Variable:
    if len(repeats) != 1:
        return catalogue.base.gather(x, np.repeat(np.arange(len(repeats)), repeats), axis)
    steps = catalogue.base.range(catalogue.base.size_at(x, axis) * repeats[0])
    return catalogue.base.gather(x, catalogue.math.divide(steps, max(repeats[0], 1)), axis)


def counted(start: Any, stop: Any, step: Any) -> Any:
    bounds = (0, start, step) if stop is None else (start, stop, step)
    numbers = [tools.tensor(tools.scalar(bound)) for bound in bounds]
    dtype = np.float64 if any(map(tools.is_float, numbers)) else np.int64
    return onnx.Range(*(tools.tensor(number, dtype) for number in numbers))


def numbered(sizes: Sequence[Any]) -> Variable:
    """A tensor of these sizes, which holds each element's position in C order."""
    steps = catalogue.base.range(tools.tensor(tools.product(sizes), np.int64))
    return catalogue.base.reshape(steps, tools.option(list(sizes)))


def selected(condition: Variable, x: Variable, y: Variable, broadcast: bool) -> Any:
    """Without `broadcast`, a condition with an element for each row picks whole rows."""
    if broadcast or not may_pick_rows(condition.spec, x.spec, y.spec):
        return onnx.Where(condition, x, y)
    own, sizes, others = map(catalogue.base.shape_of, (condition, x, y))
    rank = catalogue.base.size(sizes)
    length = catalogue.math.maximum(
        catalogue.math.maximum(catalogue.base.size(own), catalogue.base.size(others)), rank
    )
    mask, left, right = (led_by_ones(shape, length) for shape in (own, sizes, others))
    equals, count = catalogue.math.equals, catalogue.base.size(condition)
    picks_rows = catalogue.math.all(equals(left, right)) & equals(count, left[0])
    picks_rows &= equals(rank, length) & equals(catalogue.base.size(others), length)
    by_rows = onnx.Pad(tools.vector([count]), [0, length - 1], 1)
    return onnx.Where(
        catalogue.base.reshape(condition, onnx.Where(picks_rows, by_rows, mask)), x, y
    )
