"""Tell a caller who guessed a function's name what it is called."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from . import registry


def name_hints(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__` for the namespace `module`."""

    def refuse(name: str) -> NoReturn:
        message = f"module {module!r} has no attribute {name!r}"
        if not name.startswith("_"):
            meant = registry.known_as(module.rpartition(".")[0], name)
            paths = [f"{cls.namespace}.{cls.function_name}" for cls in meant]
            message += f"; did you mean {' or '.join(paths)}?" if paths else ""
        raise AttributeError(message)

    return refuse
