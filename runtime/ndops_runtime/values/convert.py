"""Turn what a caller passed into what a kernel receives.

Every call on arrays runs through these functions, so each handles its common case first. They raise
plain errors, to which `ops.results.explain` adds the names of the op and the argument.
"""

from __future__ import annotations

import itertools
import numbers
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, get_args

import numpy as np
from numpy import ndarray

from . import dtypes
from .dtypes import Allowed
from .types import Array, DType, Scalar, Symbolic, TensorList

_Value = TypeVar("_Value")
_WEAK = (bool, int, float, list, tuple, range)
_NEVER_MASKED = (ndarray, float, int)
_MOST_AXES = 64
_UNCHANGED: dict[str, set[DType]] = {name: set() for name in get_args(Allowed)}
"""For each kind of input, the dtypes that calls so far have shown to need no conversion."""


def is_weak(value: object) -> bool:
    """Whether it is a Python number or list, which takes the dtype of the other operands."""
    return isinstance(value, _WEAK) and not isinstance(value, np.generic)


def as_array(value: Any) -> Array:
    """Like `np.asarray`, but it refuses masked elements, which NumPy would silently use."""
    if type(value) in _NEVER_MASKED:
        return np.asarray(value)
    if isinstance(value, (list, tuple)):
        _refuse_masks(value)
    try:
        array = np.asanyarray(value)
    except (RuntimeError, TypeError) as error:
        _refuse_tracked(value, error)
        raise
    if type(array) is not ndarray:
        _refuse_masks(array)
    return np.asarray(array)


def _refuse_tracked(value: object, error: Exception) -> None:
    """torch and JAX do not hand over a tensor that they are tracking, or that is on a GPU."""
    for member in value if isinstance(value, (list, tuple)) else [value]:
        framework = type(member).__module__.partition(".")[0]
        if framework in ("torch", "jax"):
            cause = str(error).partition("\n")[0].partition(". ")[0]
            raise TypeError(f"{cause}. To call ops from {framework}, use ndops.to_{framework}(f)")


def _refuse_masks(value: object) -> None:
    """Refuse masked elements, in an array or in nested lists. A mask that hides nothing passes."""
    if "numpy.ma" not in sys.modules:  # so no masked array exists; it is slow to import
        return
    level = [value]
    for _ in range(_MOST_AXES):
        kinds = set(map(type, level))
        if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds) and any(
            map(np.ma.is_masked, level)
        ):
            raise TypeError(
                "a masked array would lose its mask; pass .filled(value) or .compressed()"
            )
        if not any(issubclass(kind, (list, tuple)) for kind in kinds):
            return
        nests = {id(nest): nest for nest in level if isinstance(nest, (list, tuple))}
        level = list(itertools.chain.from_iterable(nests.values()))


def checked_cast(value: Any, dtype: DType) -> Array:
    """`value` in `dtype`. A number beyond an integer dtype is refused, where a cast would wrap."""
    array = as_array(value)
    if dtype.kind in "iu" and array.size and not np.can_cast(array.dtype, dtype):
        limits = np.iinfo(dtype)
        for extreme in (array.min(), array.max()) if array.ndim else (array,):
            number = np.asarray(extreme).item()
            if not limits.min - 1 < number < limits.max + 1:
                raise OverflowError(f"{number} is out of bounds for {dtype}")
    return array.astype(dtype, copy=False)


def operand(value: Any, shared: DType, allowed: Allowed) -> Array:
    """One operand, in the dtype that it shares with the others.

    Integers that are compared keep their own, since NumPy compares any two by value.
    """
    if shared.kind not in "iu" or (type(value) is ndarray and value.dtype is shared):
        return np.asarray(value, shared)
    if allowed == "comparable" and not is_weak(value):
        return np.asarray(value)
    try:
        return np.asarray(value, shared) if type(value) is int else checked_cast(value, shared)
    except OverflowError:
        if allowed != "comparable":
            raise
        return np.asarray(value)


def tensor(value: Any, allowed: Allowed = "any") -> Array:
    if type(value) is ndarray and value.dtype in _UNCHANGED[allowed]:
        return value
    array = as_array(value)
    if allowed in ("integers", "strings") and is_weak(value) and not array.size:
        return array.astype(np.int64 if allowed == "integers" else np.str_)
    wanted = dtypes.kernel_dtype(array.dtype, allowed, is_weak(value))
    if wanted == array.dtype:
        _UNCHANGED[allowed].add(wanted)
        return array
    if allowed == "indices":
        return _whole_numbers(array)
    return array.astype(wanted)


def _whole_numbers(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    wrong = whole != array
    if wrong.any():
        raise ValueError(f"expected whole numbers, got {array[wrong].flat[0]}")
    return whole


def operand_pair(allowed: Allowed, first: Any, second: Any) -> Sequence[Array]:
    """Two values as arrays of one dtype."""
    if type(first) is ndarray and (shared := first.dtype) in _UNCHANGED[allowed]:
        if type(second) is ndarray and second.dtype is shared:
            return first, second
        if _is_number_for(second, shared):
            return first, np.asarray(second, shared)
    is_second_ready = type(second) is ndarray and second.dtype in _UNCHANGED[allowed]
    if is_second_ready and _is_number_for(first, second.dtype):
        return np.asarray(first, second.dtype), second
    return operands(allowed, first, second)


def _is_number_for(value: Any, dtype: DType) -> bool:
    """Whether it is one number that simply takes this dtype."""
    if dtype.kind == "f":
        return type(value) in (float, int, dtype.type)
    fits_any_integer = type(value) is int and 0 <= value < 2**7
    return dtype.kind in "iu" and (fits_any_integer or type(value) is dtype.type)


def operands(allowed: Allowed, *values: Any, optional: Sequence[int] = ()) -> Sequence[Array]:
    """The values as arrays of one dtype. At the `optional` positions, None stays None."""
    if type(values[0]) is ndarray and (shared := values[0].dtype) in _UNCHANGED[allowed]:
        for at, value in enumerate(values):
            is_absent = value is None and at in optional
            if not (is_absent or (type(value) is ndarray and value.dtype is shared)):
                break
        else:
            return values
    given = [value for at, value in enumerate(values) if value is not None or at not in optional]
    if not given:
        return values
    typed = [(own_dtype(value, allowed), is_weak(value)) for value in given]
    shared = dtypes.common(typed, allowed)
    _UNCHANGED[allowed].add(shared)
    converted: list[Any] = [
        None if value is None else operand(value, shared, allowed) for value in values
    ]
    return converted


def weak_inputs(allowed: Sequence[Allowed], *values: Any) -> Sequence[Any]:
    """The values, with Python's floats in the widest float dtype that the others have."""
    weak = {at: tensor(value, allowed[at]) for at, value in enumerate(values) if is_weak(value)}
    others = (value for value in values if isinstance(value, (ndarray, np.generic, Symbolic)))
    floats = [(value.dtype, False) for value in others if dtypes.is_float(value.dtype)]
    if floats:
        shared = dtypes.common(floats, "floats")
        weak = {at: x.astype(shared) if x.dtype.kind == "f" else x for at, x in weak.items()}
    return [weak.get(at, value) if floats else value for at, value in enumerate(values)]


def own_dtype(value: Any, allowed: Allowed) -> DType:
    """The dtype of a value. An empty list counts as integers where those are required."""
    array: Array = value if type(value) is ndarray else as_array(value)
    is_empty_list = not array.size and is_weak(value)
    return dtypes.INT64 if is_empty_list and allowed == "integers" else array.dtype


def members(value: Any) -> Sequence[Any]:
    """The tensors of a list input."""
    if isinstance(value, (str, Symbolic)) or not isinstance(value, (list, ndarray, Sequence)):
        raise TypeError(f"expected a list of tensors, got {type(value).__name__}")
    if type(None) in map(type, value):
        raise TypeError("expected a list of tensors, got None among them")
    return list(value)


def tensors(value: Any, allowed: Allowed = "any", operand: bool = False) -> list[Array]:
    if type(value) is list and value and type(value[0]) is ndarray:
        shared, unchanged = value[0].dtype, _UNCHANGED[allowed]
        ready = [
            x
            for x in value
            if type(x) is ndarray and (x.dtype is shared or (not operand and x.dtype in unchanged))
        ]
        if len(ready) == len(value) and shared in unchanged:
            return ready
    listed = members(value)
    if operand and len(listed) > 1:
        return list(operands(allowed, *listed))
    return [tensor(member, allowed) for member in listed]


def tensor_list(value: Any) -> TensorList:
    if not isinstance(value, TensorList):
        raise TypeError(f"expected a TensorList, got {type(value).__name__}")
    return value


def _only_element(value: Any) -> Any:
    """The Python value in an array of one element. Any other value is returned as it is."""
    if isinstance(value, (ndarray, np.generic)) and value.size == 1:
        return as_array(value).item()
    return value


def integer(value: Any) -> int:
    if type(value) is int:
        return value
    number = _only_element(value)
    try:
        return int(operator.index(number))
    except TypeError:
        raise TypeError(f"expected an integer, got {describe(value)}") from None


def real(value: Any) -> float:
    if type(value) is float:
        return value
    number = _only_element(value)
    if not isinstance(number, numbers.Real):
        raise TypeError(f"expected a number, got {describe(value)}")
    return float(number)


def scalar(value: Any) -> Scalar:
    if isinstance(value, (ndarray, np.generic)):
        if value.size == 1 and dtypes.kind_rank(value.dtype):
            element: np.generic = as_array(value).flat[0]
            return element
    elif isinstance(value, int):
        return int(value)
    return real(value)


def boolean(value: Any) -> bool:
    if value is False or value is True:
        return value
    flag = _only_element(value)
    if not isinstance(flag, int) or flag not in (0, 1):
        raise TypeError(f"expected True or False, got {describe(value)}")
    return bool(flag)


def text(value: Any) -> str:
    string = _only_element(value)
    if not isinstance(string, str):
        raise TypeError(f"expected a string, got {describe(value)}")
    return string


def dtype(value: Any) -> DType:
    if value is None:
        raise TypeError("expected a dtype, got None")
    found: DType = dtypes.from_name(value) if isinstance(value, str) else np.dtype(value)
    return dtypes.kernel_dtype(found, "any")


def choice(value: _Value, *names: str) -> _Value:
    if not isinstance(value, str) or value not in names:
        options = ", ".join(map(repr, names))
        raise ValueError(f"expected one of {options}, got {describe(value)}")
    return value


def several(read: Callable[[Any], _Value], value: Any, width: int = 0) -> tuple[_Value, ...]:
    """Apply `read` to one value or to a sequence, and return a tuple.

    With a `width`, one value is repeated: a stride of 2 with a width of 3 gives (2, 2, 2).
    """
    if isinstance(value, ndarray):
        value = as_array(value).ravel().tolist() if value.ndim else as_array(value).item()
    if isinstance(value, str) or not isinstance(value, (tuple, list, Sequence)):  # the last is slow
        return (read(value),) * (width or 1)
    if width and len(value) != width:
        raise ValueError(f"expected one value or {width}, got {len(value)}")
    return tuple(map(read, value))


def integers(value: Any, width: int = 0) -> tuple[int, ...]:
    """`several` for integers, which are the commonest, as in an axis or a stride."""
    if type(value) is not int:
        return several(integer, value, width)
    return (value,) * width if width else (value,)


def describe(value: object) -> str:
    """A value in a few words, for messages: arrays by dtype and shape."""
    if isinstance(value, ndarray):
        if value.ndim == 0 or (value.size <= 6 and value.dtype.kind in "iub"):
            return f"{dtypes.name_of(value.dtype)}{list(value.shape)} {value.tolist()!r}"
        return f"{dtypes.name_of(value.dtype)}{list(value.shape)}"
    if isinstance(value, np.dtype):
        return dtypes.name_of(value)
    if isinstance(value, TensorList):
        return f"<TensorList of {len(value.elements)} {dtypes.name_of(value.dtype)}>"
    if isinstance(value, (list, tuple)):
        shown = ", ".join(map(describe, value[:8]))
        if len(value) > 8:
            shown += ", ..."
        if isinstance(value, list):
            return f"[{shown}]"
        return f"({shown},)" if len(value) == 1 else f"({shown})"
    return repr(value)
