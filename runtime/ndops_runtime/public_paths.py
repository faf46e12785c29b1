"""Give a class or a function the path by which users import it.

A pickle stores that path, so the runtime's own modules can move without breaking it.
"""

from collections.abc import Callable
from typing import TypeVar

_Named = TypeVar("_Named", bound=Callable[..., object])


def public(module: str) -> Callable[[_Named], _Named]:
    """A decorator. `module` must export the thing under its own name."""

    def move(named: _Named) -> _Named:
        named.__module__ = module
        return named

    return move
