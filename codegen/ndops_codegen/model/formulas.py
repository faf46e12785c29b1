"""Formulas as a schema writes them, and the Python functions that they become."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..problems import Place

CATALOGUE = "ndops"


@dataclass(frozen=True)
class Formula:
    """The text of one field: an expression, or several statements separated by semicolons."""

    text: str
    place: Place = field(compare=False)


class Module(NamedTuple):
    """A namespace that formulas call into."""

    package: str
    """The catalogue's, a dependency's, or "" for the package that is being generated."""
    namespace: str

    @property
    def path(self) -> str:
        return f"{self.package}.{self.namespace}"

    @property
    def alias(self) -> str:
        """What generated code calls it. Kernel modules have the aliases that end in `kernels`."""
        if self.package == CATALOGUE:
            return f"_{self.namespace}"
        owner = f"from_{self.package.replace('.', '_')}" if self.package else "own"
        return f"_{owner}_{self.namespace}{'_' * self.namespace.endswith('kernels')}"


class Body(NamedTuple):
    """A generated function that computes some formulas."""

    parameters: tuple[str, ...]
    statements: tuple[str, ...]
    modules: frozenset[Module] = frozenset()
    functions: tuple[FormulaFunction, ...] = ()
    """The named formulas that it calls, directly or not."""


class FormulaFunction(NamedTuple):
    """The generated function of a named formula."""

    name: str
    call: str
    """How the schema declares it, such as `rms(x, axis)`."""
    doc: str
    body: Body
