"""Lookup tables that are filled once, by nodes that no output depends on."""

from __future__ import annotations

from dataclasses import dataclass

from ...ir.variable import Variable
from .graph_defs import Body, Library, needed_body

TABLE_OPS = ("HashTable", "HashTableV2")
_FILLING = ("InitializeTable", "LookupTableImport")
"""The ops that fill a table have names that begin like this."""


@dataclass
class Table:
    """What a mapping gets for a table's handle."""

    name: str
    keys_and_values: tuple[Variable, Variable] | None = None


def initializers(library: Library, body: Body) -> Body:
    """The nodes that fill the model's tables, if `body` uses any table."""

    def has(caller: Body, starts: tuple[str, ...]) -> bool:
        bodies = (caller, *library.called_from(caller).values())
        return any(node.op.startswith(starts) for one in bodies for node in one.nodes)

    # The restore op fills only tables that can change, and those are not supported.
    callers = (
        [Body([], [node], []) for node in library.nodes.values()] if has(body, TABLE_OPS) else []
    )
    filling = [
        caller.nodes[0].name
        for caller in callers
        if has(caller, _FILLING) and not has(caller, ("RestoreV2",))
    ]
    return needed_body(library.nodes, [], [], filling)
