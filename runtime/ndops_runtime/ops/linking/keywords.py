"""Checks of a linked op's call that must know which arguments the caller wrote."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from ...errors import OpError
from ...signature.descriptor import REQUIRED, Descriptor
from ..op import Op
from .argument_names import check_inputs_by_keyword, is_at_default, synonym_pairs

_Callable = TypeVar("_Callable", bound=Callable[..., Any])
_MOST_KEYS = 256


def exact_keywords(
    class_of: Callable[[], type[Op]] | None = None,
) -> Callable[[_Callable], _Callable]:
    """Decorate the function, or with no `class_of` the `__init__`, of a linked op.

    Only a wrapper can tell a default that was passed from one that was left out, and an input
    that was given by keyword from one that was given by position. It works that out once for
    each set of given arguments.
    """

    def decorate(function: _Callable) -> _Callable:
        remembered: dict[object, dict[str, None]] = {}
        required_count = function.__code__.co_argcount - len(function.__defaults__ or ())

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if not kwargs and len(args) <= required_count:  # none of those has a second name
                return function(*args)
            # The types tell which arguments are None.
            key = *map(type, args), *kwargs, *map(type, kwargs.values())
            cleared = remembered.get(key)
            if cleared is None:
                own = class_of().descriptor if class_of else args[0].descriptor
                cleared, rests_on_values = _defaults_to_clear(
                    own, args if class_of else args[1:], kwargs
                )
                if not rests_on_values and len(remembered) < _MOST_KEYS:
                    remembered[key] = cleared
            kwargs |= cleared
            return function(*args, **kwargs)

        return cast(_Callable, call)

    return decorate


def _defaults_to_clear(
    own: Descriptor, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[dict[str, None], bool]:
    """Find the parameters whose defaults must not apply, since the call uses another name for them.

    The first result maps each of them to None. A call may use two names of one option only if both
    are at their defaults. The second result says whether it does, and so cannot be cached.
    """
    names = (parameter.name for parameter in own.parameters)
    leading = itertools.takewhile(lambda name: name != "more_inputs", names)
    written = {**dict(zip(leading, args, strict=False)), **kwargs}
    if kwargs:
        check_inputs_by_keyword(own, written, kwargs)
    stated = {name for name, value in written.items() if value is not None}
    pairs = [(first, second) for first, second in synonym_pairs(own) if first.name in stated]
    clashes = [(first, second) for first, second in pairs if second.name in stated]
    for first, second in clashes:
        if not all(is_at_default(one, written[one.name]) for one in (first, second)):
            assert first.meaning is not None
            raise OpError(
                f"{own.name}: {first.name} and {second.name} both give {first.meaning.target}"
            )
    omitted = [second for _, second in pairs if second.name not in written]
    cleared = {one.name: None for one in omitted if one.default is not REQUIRED}
    return cleared, bool(clashes)
