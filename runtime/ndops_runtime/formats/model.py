"""What a file format takes and gives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypedDict

from ..core.program import Program
from ..core.variable import Variable


class Leftovers(TypedDict, total=False):
    """What a file held beyond its nodes, so that saving it again loses nothing."""

    configuration: dict[str, Any]
    trainingConfig: str
    variables: dict[int, dict[str, Any]]
    """Further fields of a value's record, by its serial."""
    names: dict[str, int]
    """The serial of each name that those fields and the nodes' records may hold."""
    outputs: tuple[list[int], int]
    """The serials of the outputs that an imported model declared, and of its last value."""


class Model(NamedTuple):
    program: Program
    leftovers: Leftovers

    def declare_outputs(self, names: Iterable[str]) -> None:
        serials = [self.program.names[name].serial for name in names]
        self.leftovers["outputs"] = serials, self.program.serial

    def served_outputs(self) -> list[Variable]:
        """Those that an imported model declared, and any newer value that no op uses."""
        declared, last = self.leftovers.get("outputs", ([], 0))
        by_serial = {value.serial: value for value in self.program.named()}
        newer = [one for one in self.program.unused() if one.serial > last and not one.block.depth]
        return [*(by_serial[serial] for serial in declared if serial in by_serial), *newer]
