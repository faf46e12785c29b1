"""Keep calls that use former or deprecated names working, with a warning."""

from __future__ import annotations

import functools
import importlib
import inspect
import warnings
from collections.abc import Callable, Mapping
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar, cast

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

if TYPE_CHECKING:
    from typing_extensions import deprecated as deprecated
else:

    def deprecated(advice):
        """For type checkers. At run time it is `with_deprecations` that warns."""
        return lambda marked: marked


def warn(message: str, category: type[Warning] = DeprecationWarning) -> None:
    """Warn at the caller's own line, since Python hides warnings from library code."""
    level = 1
    frame: FrameType | None = inspect.currentframe()
    while frame and is_ours(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def is_ours(frame: FrameType) -> bool:
    """Whether the code is the runtime's or generated, and not the user's."""
    module = frame.f_globals.get("__name__", "")
    return module.startswith(("ndops_runtime.", "importlib")) or _is_generated(frame)


def warn_former(former: str, current: str) -> None:
    warn(f"{former} is now called {current}")


def former_function(package: str, former: str, current: str) -> Callable[..., Any]:
    """The function that stood at `former`, a "namespace.name" like `current`."""
    namespace, name = current.split(".")

    def call(*args: Any, **kwargs: Any) -> Any:
        warn_former(former, current)
        return getattr(importlib.import_module(f"{package}.{namespace}"), name)(*args, **kwargs)

    call.__name__ = call.__qualname__ = former.partition(".")[2]
    call.__doc__ = f"The former name of {current}."
    return call


def with_deprecations(
    name: str,
    *,
    deprecated: str | None = None,
    former_names: Mapping[str, str] | None = None,
    deprecated_parameters: Mapping[str, str] | None = None,
) -> Callable[[_Callable], _Callable]:
    """Decorate the function or `__init__` of an op that has former names or deprecated parts."""

    def decorate(function: _Callable) -> _Callable:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            for former, current in (former_names or {}).items():
                if former in kwargs:
                    if current in kwargs:
                        raise TypeError(f"{name} got both {current} and its former name {former}")
                    warn_former(f"{name}'s parameter {former}", current)
                    kwargs[current] = kwargs.pop(former)
            # When a generated function calls the op's class, the function has warned already.
            frame = inspect.currentframe()
            if not (frame and frame.f_back and _is_generated(frame.f_back)):
                if deprecated is not None:
                    warn(f"{name} is deprecated. {deprecated}".rstrip())
                given = signature.bind(*args, **kwargs).arguments
                for parameter, advice in (deprecated_parameters or {}).items():
                    if parameter in given:
                        warn(f"{name}'s parameter {parameter} is deprecated. {advice}".rstrip())
            return function(*args, **kwargs)

        return cast(_Callable, call)

    return decorate


def _is_generated(frame: FrameType) -> bool:
    return "_rt" in frame.f_globals or "_TABLE" in frame.f_globals
