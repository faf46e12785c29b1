"""The functions that a mapping may call while it converts a node.

Every tensor is a Variable, even a constant. `known`, `constant` and `option` read a Variable's
value as plain numbers, which no gradient can reach. So use them for options such as shapes and
axes, and never for weights.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from ...formulas import operations
from ...formulas.operations import MOST_AXES as MOST_AXES
from ...formulas.operations import count_up as count_up
from ...formulas.operations import from_front as from_front
from ...formulas.operations import is_float as is_float
from ...formulas.operations import product as product
from ...formulas.operations import rank_of as rank_of
from ...formulas.weak_values import without_weak_mark
from ...ir import control_flow
from ...ir.program import Program
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...ops.op import Op
from ...values import convert
from ...values.types import Array
from .constants import Constants
from .context import CURRENT

_Result = TypeVar("_Result")


class Unmet(ValueError):
    """A node does not meet the `require` of a mapping."""


def program() -> Program:
    return CURRENT.get().program


def refuse(why: str) -> NoReturn:
    raise ValueError(why)


def require(holds: object, condition: str) -> None:
    if not holds:
        raise Unmet(f"it is supported only if {condition}")


def node_name() -> str:
    return CURRENT.get().node_name


def output_count() -> int:
    """How many outputs the node lists."""
    return CURRENT.get().output_count


def built(op: Op) -> Any:
    """Add a node for `op`, even if it takes no Variable.

    Return its output, or a tuple of several.
    """
    outputs = program().apply(op)
    return outputs[0] if len(outputs) == 1 else outputs


def branch(
    condition: Variable | bool, if_true: Callable[[], _Result], if_false: Callable[[], _Result]
) -> _Result:
    """Add a Cond node. If the condition is a plain boolean, build only its branch."""
    if isinstance(condition, Variable):
        return cast(_Result, control_flow.cond(program(), condition, if_true, if_false))
    return if_true() if condition else if_false()


def tensor(value: object, dtype: DTypeLike | None = None) -> Variable:
    """The value as a Variable. It is cast only if it has another dtype."""
    if not isinstance(value, Variable):
        return program().as_variable(
            np.asarray(value, None if dtype is None else convert.dtype(dtype))
        )
    if dtype is None or value.dtype == convert.dtype(dtype):
        return catalogue.base.identity(value) if value.is_weak and dtype else value
    return catalogue.base.cast(value, dtype)


def known(value: object) -> Any:
    """The value as numbers in nested lists, or None if only a run can tell it."""
    array = known_array(value)
    return None if array is None else array.tolist()


def known_array(value: object) -> Array | None:
    """As `known`, but an array.

    The caller builds nodes that rely on the answer, so users cannot set or feed the value later.
    """
    if not isinstance(value, Variable):
        return None if value is None else np.asarray(value)
    array = _peeked(value)
    if array is not None:
        CURRENT.get().constants.mark_folded(value.materialize())
    return array


def known_shape(x: object) -> Any:
    """The shape, with None for each free size. It is None itself if the rank is not known."""
    return (x if isinstance(x, Variable) else tensor(x)).shape


def _peeked(value: Variable) -> Array | None:
    return CURRENT.get().constants.value_of(value.materialize())


def _is_fixed(value: Variable) -> bool:
    return _peeked(value) is not None and value not in CURRENT.get().constants.on_weights


def left_open(value: Variable) -> Variable:
    """The same value, which from now on counts as one that only a run can tell."""
    CURRENT.get().constants.leave_open(value)
    return value


def fixed(value: Variable) -> Any:
    """As `known`, but also None if the value depends on a weight, which may be set or trained."""
    return known(value) if _is_fixed(value) else None


def literal(value: Variable | None) -> Any:
    """The number in a tensor with no axes, if it is `fixed` or a constant, and else None."""
    if value is None or value.shape != ():
        return None
    return known(value) if value.kind == "constant" else fixed(value)


def frozen(value: Variable, reason: str = "its op's mapping freezes it") -> Variable:
    """The same value. If it is stored, `fit` leaves it alone until the user says otherwise."""
    return CURRENT.get().frozen(value, reason)


def folded(value: Variable) -> Variable:
    """Replace the value with a constant if it is `fixed`."""
    variable = value.materialize()
    is_foldable = variable.node is not None and _is_fixed(variable)
    return program().as_variable(known_array(variable)) if is_foldable else variable


def is_empty(items: Variable | None) -> bool:
    if items is not None and items.spec.size is None:
        refuse(f"it needs the length of {items.name!r}, which is not known")
    return items is None or items.spec.size == 0


def constant(value: object) -> Any:
    """As `known`, but what only a run can tell is refused. None stays None."""
    found = known(value)
    if found is not None or not isinstance(value, Variable):
        return found
    with_defaults = Constants()  # a fresh evaluator, which ignores `left_open`
    array = with_defaults.value_of(value.materialize())
    if array is None:
        refuse(f"its input {value.name!r} must be a constant, but only a run can tell it")
    with_defaults.mark_folded(value.materialize())
    CURRENT.get().constants.folded |= with_defaults.folded
    return array.tolist()


def option(value: object) -> Any:
    """The argument for an option such as a shape: a plain value if it is known, or else a tensor.

    A list may mix numbers with Variables of one element.
    """
    if isinstance(value, Variable):
        array = known_array(value)
        return value if array is None else array
    if not isinstance(value, (list, tuple)):
        return value
    items = [scalar(item) if isinstance(item, Variable) else item for item in value]
    return vector(items) if any(isinstance(item, Variable) for item in items) else items


def scalar(value: object) -> Any:
    """The one element of a tensor: a number if it is known, and else a Variable with no axes."""
    array = known_array(value)
    if array is not None or not isinstance(value, Variable):
        return None if array is None else array.item()
    return value if value.shape == () else catalogue.base.reshape(value, ())


def vector(items: Iterable[object], dtype: DTypeLike = np.int64) -> Variable:
    """Join numbers and tensors into one tensor with one axis."""
    listed = list(items)
    if not any(isinstance(item, Variable) for item in listed):
        return tensor(listed, dtype)
    parts = [
        tensor(item if isinstance(item, Variable) else np.ravel(np.asarray(item)), dtype)
        for item in listed
    ]
    return catalogue.base.concat(
        [part if part.ndim == 1 else catalogue.base.reshape(part, (-1,)) for part in parts]
    )


def sizes_of(x: Variable | Array) -> list[Any]:
    """The size of each axis: a number, or an int64 Variable if only a run can tell it."""
    sizes: list[Any] = without_weak_mark(operations.sizes_of(x))
    return sizes


def steps(count: int | Variable, dtype: DTypeLike = np.int64) -> Variable:
    """The vector 0, 1 and so on, of that length."""
    return tensor(built(catalogue.ops.Range(0, count, dtype=np.int64)), dtype)


def from_end(indices: Variable, size: Variable | int) -> Variable:
    """The indices, with each negative one counted back from `size`, which is broadcast."""
    array = known_array(indices) if _is_fixed(indices) else None
    if indices.dtype.kind == "u" or (array is not None and array.min(initial=0) >= 0):
        return indices
    is_single = not isinstance(size, Variable) or size.spec.size == 1
    counted = indices + (scalar(size) if is_single else size)
    return folded(catalogue.base.select(indices < 0, counted, indices))


def where(condition: Variable, x: Variable, y: Variable) -> Variable:
    return catalogue.base.select(condition, x, y)


def padded_with(x: Variable, paddings: Variable, value: Variable) -> Variable:
    """Unlike the op `pad`, it takes a string to pad with."""
    if x.dtype.kind != "U":
        return catalogue.nn.pad(x, paddings, value if fixed(value) is None else option(value))
    is_inside = catalogue.nn.pad(catalogue.base.ones_like(x, dtype=bool), paddings)
    return catalogue.base.select(is_inside, catalogue.nn.pad(x, paddings), value)


def moved_axis(x: Variable, source: int, target: int) -> Variable:
    if source == target:
        return x
    order = count_up(rank_of(x))
    order.insert(from_front(target, x), order.pop(from_front(source, x)))
    return catalogue.base.transpose(x, order)


def seed_from(number: float | None) -> int | None:
    """An op's seed, from any number."""
    return None if number is None else int(np.float64(number).view(np.uint64)) >> 1
