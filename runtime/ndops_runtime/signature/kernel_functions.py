"""Load a module of kernels on first use, and call the functions beside a kernel."""

from __future__ import annotations

import functools
import importlib
import inspect
from collections.abc import Callable, Mapping
from types import FunctionType, MethodType
from typing import Any


class NotWritten(AttributeError):
    """A kernel module lacks a function, or does not exist."""


class LazyModule:
    """Stands for a module, so that a package imports quickly, and before its kernels exist."""

    __slots__ = ("__dict__", "_ndops_name", "_ndops_package")

    def __init__(self, name: str, package: str | None) -> None:
        self._ndops_name = name
        self._ndops_package = package

    def __getattr__(self, function: str) -> Any:
        if function.startswith(("__", "_ndops_")):
            raise AttributeError(function)
        name = _absolute(self._ndops_name, self._ndops_package)
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise  # the module exists, and one of its own imports fails
            raise NotWritten(f"there is no module {name}") from None
        # Sharing the dict makes later look-ups direct, and lets them see a reload.
        self.__dict__ = module.__dict__
        if not hasattr(module, function):
            raise NotWritten(f"{name} has no function {function}")
        return getattr(module, function)

    def __repr__(self) -> str:
        return f"LazyModule({self._ndops_name!r})"


def _absolute(name: str, package: str | None) -> str:
    if not name.startswith("."):
        return name
    from importlib.util import resolve_name  # the catalogue never needs it, so it loads late

    try:
        return resolve_name(name, package)
    except ImportError:
        raise NotWritten(f"{name} lies outside the top package of {package}") from None


class LazyFunction:
    """A function beside a kernel, which is looked up when it is called."""

    def __init__(self, module: object, name: str) -> None:
        self._module, self._name = module, name

    def __call__(self, **values: Any) -> Any:
        return call_by_name(getattr(self._module, self._name), values)


def module_name(kernels: LazyModule) -> str:
    """The module's name as generated code gave it, which may be relative."""
    return kernels._ndops_name  # noqa: SLF001, since a public one could hide a kernel


@functools.cache
def parameter_names(function: Callable[..., Any]) -> tuple[str, ...] | None:
    """The names of a function's parameters, or None if it takes `**kwargs`."""
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return tuple(parameter.name for parameter in parameters)


def takes_in_order(kernel: Callable[..., Any], names: tuple[str, ...]) -> bool:
    """Whether a kernel of the catalogue can be given these arguments by position."""
    if isinstance(kernel, FunctionType):
        return (parameter_names(kernel) or ())[: len(names)] == names
    return not isinstance(kernel, (MethodType, functools.partial))  # so it is one of NumPy's


def call_by_name(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """Call `function` with only those of `values` that it has a parameter for.

    A rule thus declares just the arguments that it needs, and several ops can share it.
    """
    names = parameter_names(function)
    if names is None:
        return function(**values)
    return function(**{name: values[name] for name in names if name in values})
