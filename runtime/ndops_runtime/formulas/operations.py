"""What translated formulas call besides ops. Each function takes arrays and Variables alike."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..ir.stacked_lists import stack_variables
from ..ir.variable import Variable, variables_of
from ..ops.catalogue import catalogue
from ..values import convert, dtypes
from ..values.specs import TensorListSpec, one_axis
from .weak_values import as_weak, is_weak, weakly

MOST_AXES = 64


def any_variable(*arguments: object) -> bool:
    """Whether any is a Variable, or a list that holds one."""
    for argument in arguments:
        if isinstance(argument, (list, tuple)):
            if any(map(Variable.__instancecheck__, argument)):
                return True
        elif isinstance(argument, Variable):
            return True
    return False


def known(value: Any) -> Any:
    """An option or a size, or None if only a run can tell it."""
    return None if any_variable(value) else value


def rank_of(x: Any) -> int:
    """`x.ndim`."""
    rank: int | None = x.ndim if hasattr(x, "ndim") else as_tensor(x).ndim
    if rank is None:
        raise ValueError(f"it needs the number of axes of {x.name!r}, which is not known")
    return rank


def size_at(x: Any, axis: int) -> Any:
    """`x.shape[axis]`: a number, or a weak Variable where only a run can tell it."""
    shape = x.shape if hasattr(x, "shape") else as_tensor(x).shape
    size = None if shape is None else shape[axis]
    if size is not None:
        return size
    return as_weak(catalogue.base.size_at(x, axis if shape is None else axis % len(shape)))


def sizes_of(x: Any) -> list[Any]:
    """`x.shape`, as a list."""
    return [size_at(x, axis) for axis in range(rank_of(x))]


def element_count(x: Any) -> Any:
    """`x.size`."""
    is_free = isinstance(x, Variable) and x.spec.size is None
    return as_weak(catalogue.base.size(x)) if is_free else product(sizes_of(x))


def size_among(*places: tuple[Any, int]) -> Any:
    """The size of a `#name`: what these `(tensor, axis)` pairs broadcast to.

    Tensors may be None.
    """
    listed = [(x if isinstance(x, list) else [x], axis) for x, axis in places if x is not None]
    sizes = [size_at(x, axis) for members, axis in listed for x in members]

    def broadcast(first: Any, second: Any) -> Any:
        return weakly(catalogue.base.select, first == 1, second, first)

    return functools.reduce(broadcast, sizes) if sizes else None


def join_variables(items: Any) -> Any:
    """A list as one Variable, if it holds any."""
    one = stack_variables(items)
    return as_weak(one) if one is not items and is_weak(items) else one


def widen_half(variable: Variable) -> Variable:
    """A formula computes on 16-bit floats in float32."""
    is_half = dtypes.is_half(variable.dtype) and not isinstance(variable.spec, TensorListSpec)
    return variable.astype(dtypes.FLOAT32) if is_half else variable


def as_tensor(value: Any) -> Any:
    one = join_variables(value)
    return one if isinstance(one, Variable) else convert.as_array(one)


class Indexed:
    """A wrapper that lets `array[key]` work even if `key` holds Variables, which NumPy refuses."""

    def __init__(self, value: Any) -> None:
        self._tensor = as_tensor(value)

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        bounds = [[one.start, one.stop, one.step] if type(one) is slice else one for one in parts]
        found = [variable for bound in bounds for variable in variables_of(bound)]
        return (found[0].program.as_variable(self._tensor) if found else self._tensor)[key]


def same_items(first: Iterable[Any] | None, second: Iterable[Any] | None) -> bool:
    return first is second if first is None or second is None else list(first) == list(second)


def divide(x: Any, y: Any) -> Any:
    """`x / y`, which is float64 for two integers."""
    if any_variable(x, y):
        return x / y
    first, second = convert.operand_pair("numbers_or_booleans", x, y)
    return np.true_divide(first, second)


def floor_divide(x: Any, y: Any) -> Any:
    """`x // y`."""
    if any_variable(x, y):
        return x // y
    first, second = convert.operand_pair("numbers_or_booleans", x, y)
    return (np.floor_divide if dtypes.is_float(first.dtype) else catalogue.math.floordiv)(
        first, second
    )


def bitwise(name: str, x: Any, y: Any) -> Any:
    """An operator such as `x & y`, where one side is a weak list."""
    operands = (x, y) if any_variable(x, y) else convert.operand_pair("numbers_or_booleans", x, y)
    return getattr(operator, name)(*operands)


def _extreme(plain: Callable[..., Any], by_op: Callable[..., Any], values: Sequence[Any]) -> Any:
    listed = list(values[0]) if len(values) == 1 else values
    is_symbolic = any_variable(*listed)
    return (
        functools.reduce(functools.partial(weakly, by_op), listed) if is_symbolic else plain(listed)
    )


def least(*values: Any) -> Any:
    """Python's `min`."""
    return _extreme(min, catalogue.math.minimum, values)


def greatest(*values: Any) -> Any:
    """Python's `max`."""
    return _extreme(max, catalogue.math.maximum, values)


def as_int(number: Any) -> Any:
    return (
        as_weak(catalogue.base.cast(number, np.int64))
        if isinstance(number, Variable)
        else int(number)
    )


def as_float(number: Any) -> Any:
    return (
        as_weak(catalogue.base.cast(number, np.float64))
        if isinstance(number, Variable)
        else float(number)
    )


def product(sizes: Iterable[Any]) -> Any:
    listed = list(sizes)
    return functools.reduce(operator.mul, listed) if listed else 1


def is_float(value: Any) -> bool:
    """For a tensor or a dtype."""
    return dtypes.is_float(value if isinstance(value, np.dtype) else value.dtype)


def count_up(*bounds: int) -> list[int]:
    """Python's `range` as a list. Formulas need another name for it, since `range` is an op."""
    return list(range(*bounds))


def from_front(axis: int, x: Any) -> int:
    """`axis`, counted from the front of a tensor, or of that many axes."""
    if isinstance(x, Variable) and x.ndim is None and 0 <= axis < MOST_AXES:
        return axis
    return one_axis(axis, x if isinstance(x, int) else rank_of(x))
