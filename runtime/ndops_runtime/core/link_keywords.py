"""Checks of a linked op's call that must know which arguments the caller wrote."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from ..errors import OpError
from ..signature.descriptor import REQUIRED, Descriptor, Parameter
from .link_names import check_inputs_by_keyword, is_at_default, rivals
from .op import Op

_Callable = TypeVar("_Callable", bound=Callable[..., Any])


def exact_keywords(
    class_of: Callable[[], type[Op]] | None = None,
) -> Callable[[_Callable], _Callable]:
    """Decorate the function, or with no `class_of` the `__init__`, of a linked op.

    Only a wrapper can tell a default that was passed from one that was left out, and an input
    that was given by keyword from one that was given by position.
    """

    def decorate(function: _Callable) -> _Callable:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            own = class_of().descriptor if class_of else args[0].descriptor
            names = (parameter.name for parameter in own.parameters)
            leading = itertools.takewhile(lambda name: name != "more_inputs", names)
            written = dict(zip(leading, args if class_of else args[1:], strict=False)) | kwargs
            if kwargs:
                check_inputs_by_keyword(own, written, kwargs)
            return function(*args, **kwargs, **_overruled(own, written))

        return cast(_Callable, call)

    return decorate


def _overruled(own: Descriptor, written: Mapping[str, Any]) -> dict[str, None]:
    """None for each other name of an option that the call sets, in place of its default."""

    def is_set(parameter: Parameter) -> bool:
        return written.get(parameter.name) is not None

    cleared: dict[str, None] = {}
    for first, second in rivals(own):
        if is_set(first) and is_set(second):
            if not all(is_at_default(one, written[one.name]) for one in (first, second)):
                assert first.meaning is not None
                raise OpError(
                    f"{own.name}: {first.name} and {second.name} both give {first.meaning.target}"
                )
        elif is_set(first) or is_set(second):
            other = second if is_set(first) else first
            if other.name not in written and other.default is not REQUIRED:
                cleared[other.name] = None
    return cleared
