"""Fill a lookup table, and read what it holds."""

from __future__ import annotations

from ....ir.variable import Variable
from ...conversion import tools
from ..lookup_tables import Table


def _as_table(table: Table | Variable) -> Table:
    return table if isinstance(table, Table) else tools.refuse("its first input is no table")


def fill(table: Table | Variable, keys: Variable, values: Variable) -> list[Variable]:
    if tools.program().block is not tools.program().top:
        tools.refuse("a table that is filled in a branch or a loop is not supported")
    _as_table(table).keys_and_values = keys, values
    return []


def contents(table: Table | Variable) -> tuple[Variable, Variable]:
    filled = _as_table(table).keys_and_values
    return filled or tools.refuse(f"nothing in the model fills {table.name!r}")
