"""Fill a table, and look keys up in it."""

from __future__ import annotations

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools
from ..lookup_tables import Table


def _checked(table: Table | Variable) -> Table:
    return table if isinstance(table, Table) else tools.refuse("its first input is no table")


def fill(table: Table | Variable, keys: Variable, values: Variable) -> list[Variable]:
    if tools.program().block is not tools.program().top:
        tools.refuse("a table that is filled in a branch or a loop is not supported")
    _checked(table).keys_and_values = keys, values
    return []


def contents(table: Table | Variable) -> tuple[Variable, Variable]:
    filled = _checked(table).keys_and_values
    return filled or tools.refuse(f"nothing in the model fills {table.name!r}")


def found(table: Table | Variable, wanted: Variable, default: Variable) -> Variable:
    """`unique` numbers the table's keys and the wanted ones alike, whatever their dtype."""
    base, (keys, values) = catalogue.base, contents(table)
    count, flat = base.size(keys), base.reshape(wanted, (-1,))
    numbers = catalogue.math.unique(base.concat([keys, flat]))[1]
    own, sought = base.split_v(numbers, tools.option([count, -1]), 0)
    rows = base.scatter_upd(base.zeros_like(numbers) + count, own, base.range(count))
    choices = base.concat([values, base.reshape(default, (1,))])
    return base.reshape_as(base.gather(choices, base.gather(rows, sought)), wanted)
