"""Record which foreign node a group of nodes came from, so that an export can write it again.

Each node of the group gets a `source`, which copies, pickles and files keep, and which an edit
drops. The source holds no Variables, since a copy has others. It has four entries:

- `record`: the foreign node, as JSON. Each of its inputs is None if it is absent, a slot number if
  the group reads it, or else the numbers that the import built into the group.
- `takes`: the slot of each of the node's inputs, or None for a value of the group's own.
- `gives`: for each of the node's outputs, its position among the foreign node's, or else None.
- `checksum`: that of the other three. A run never reads them, so nothing else would show damage.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...ir.nodes import Block, Node, Position, upstream
from ...ir.variable import Variable
from .constants import LARGEST, Constants
from .foreign_nodes import ForeignNode


class Original(NamedTuple):
    """A foreign node whose group is as the import made it."""

    node: ForeignNode
    inputs: list[Any]
    """Each is a Variable, None, or `[numbers, dtype]`."""
    outputs: dict[Variable, int]
    """Those that the graph has, each with its position among the foreign node's."""


def record(
    foreign: ForeignNode,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    start: Position,
    constants: Constants,
) -> None:
    """Mark the nodes that were added from `start` on. Do nothing if a record cannot say it all."""
    if not all(isinstance(value, Variable | None) for value in (*inputs, *outputs)):
        return
    results = [value for value in outputs if value is not None]
    group = upstream(results, results[0].program.block, start)
    read = {value for node in group for value in node.inputs}
    slots = {value: slot for slot, value in enumerate(inputs) if value in read}
    listed: list[object] = []
    for value in inputs:
        if value is None or value in slots:
            listed.append(slots.get(value))
            continue
        array = constants.value_of(value)
        if (
            array is None
            or array.ndim > 1
            or array.size > LARGEST
            or array.dtype.kind not in "biuf"
        ):
            return
        listed.append([array.tolist(), array.dtype.name])
    text = json.dumps([foreign, listed], default=bytes.decode)
    positions = {value: position for position, value in enumerate(outputs)}
    for node in group:
        takes, gives = map(slots.get, node.inputs), map(positions.get, node.outputs)
        source = {"record": text, "takes": list(takes), "gives": list(gives)}
        node.source = source | {"checksum": _checksum(source)}


def _checksum(source: Mapping[str, object]) -> int:
    return zlib.crc32(ascii([source.get(key) for key in ("record", "takes", "gives")]).encode())


def originals_in(top: Block) -> dict[Node, Original]:
    """The original of each node that gives outputs of an unedited group."""
    originals: dict[Node, Original] = {}
    by_group: dict[object, Original] = {}
    sources = {
        node: node.source
        for node in top.walk()
        if isinstance(node.source, dict) and node.source.get("checksum") == _checksum(node.source)
    }
    for node, source in sources.items():
        if None in source["gives"]:
            continue
        text, slots = source["record"], _slots_above(node, sources)
        fields, listed = json.loads(text)
        if all(one in slots for one in listed if isinstance(one, int)) and slots:
            inputs = [slots[one] if isinstance(one, int) else one for one in listed]
            group = text, node.block, frozenset(slots.items())  # a gradient may copy a group
            original = by_group.setdefault(group, Original(ForeignNode(*fields), inputs, {}))
            original.outputs.update(zip(node.outputs, source["gives"], strict=True))
            originals[node] = original
    return originals


def _slots_above(last: Node, sources: Mapping[Node, Any]) -> dict[int, Variable]:
    """The value in each slot that leads to the node, or nothing if a node on the way was edited."""
    slots: dict[int, Variable] = {}
    waiting, seen = [last], {last}
    while waiting:
        node = waiting.pop()
        source = sources.get(node, {})
        if source.get("record") != sources[last]["record"] or len(source["takes"]) != len(
            node.inputs
        ):
            return {}
        for slot, value in zip(source["takes"], node.inputs, strict=True):
            if slot is not None:
                if slots.setdefault(slot, value) is not value:
                    return {}
            elif value.node is None:
                if value.kind != "constant" or value.program.is_named(value):
                    return {}
            elif value.node not in seen:
                seen.add(value.node)
                waiting.append(value.node)
    return slots
