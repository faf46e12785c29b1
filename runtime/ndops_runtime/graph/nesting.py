"""The arguments and the results of a traced function, which may hold tensors in lists and dicts."""

from collections.abc import Callable
from typing import Any

import numpy as np


def is_tensor(value: object) -> bool:
    """A NumPy scalar is an option, like a Python number."""
    return hasattr(value, "__array__") and not isinstance(value, (np.generic, type))


def nested_map(change: Callable[[Any], Any], value: Any) -> Any:
    """Lists, tuples, named tuples and dicts, with `change` applied to all else in them."""
    if isinstance(value, (list, tuple)):
        items = [nested_map(change, item) for item in value]
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, dict):
        return {key: nested_map(change, item) for key, item in value.items()}
    return change(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    nested_map(found.append, value)
    return found


def options_key(value: Any, tensors: list[Any]) -> object:
    """A cache key for all of `value` but its tensors, which are appended to `tensors`.

    The key includes types, so that 1 and 1.0 get different traces.
    """
    if is_tensor(value):
        tensors.append(value)
        return None
    if isinstance(value, (list, tuple)):
        return type(value), *[options_key(item, tensors) for item in value]
    if isinstance(value, dict):
        return dict, *[(name, options_key(item, tensors)) for name, item in value.items()]
    is_real = isinstance(value, (float, np.floating))
    return type(value), float(value).hex() if is_real else value  # -0.0 is not 0.0, and NaN is NaN
