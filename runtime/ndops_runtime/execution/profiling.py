"""Time each node of a run."""

from __future__ import annotations

import textwrap
import time
from dataclasses import dataclass

import numpy as np

from ..ir.nodes import Node, in_order
from ..optimizing.passes import Fused
from ..public_paths import public
from ..values.text import printable


@public("ndops.runtime")
@dataclass
class NodeProfile:
    name: str
    op: str
    calls: int = 0
    seconds: float = 0.0
    """The time of all its calls together."""
    bytes: int = 0
    """The most bytes that the outputs of one call held. A view of an input counts too."""
    covers: tuple[str, ...] = ()
    """The nodes before it that an optimized plan has fused with it, or folded away."""


@public("ndops.runtime")
class Profile(list[NodeProfile]):
    """The nodes that ran, the slowest first. It prints as a table."""

    def __str__(self) -> str:
        total = sum(row.seconds for row in self) or 1
        rows = [("Node", "Op", "Calls", "ms", "Share", "Bytes", "Covers")]
        rows += [
            (
                printable(row.name),
                row.op,
                f"{row.calls:,}",
                f"{row.seconds * 1e3:.3f}",
                f"{row.seconds / total:.1%}",
                f"{row.bytes:,}",
                textwrap.shorten(printable(", ".join(row.covers)), 80, placeholder=" ..."),
            )
            for row in self
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = (str.ljust, str.ljust, *[str.rjust] * 4, str.ljust)
        lines = (
            "  ".join(pad(cell, width) for pad, cell, width in zip(sides, row, widths, strict=True))
            for row in rows
        )
        return "\n".join(line.rstrip() for line in lines)

    __repr__ = __str__


class Stopwatch:
    """A plan calls `stop(node, start(), <the node's expression>)`."""

    start = staticmethod(time.perf_counter)

    def __init__(self) -> None:
        self._rows: dict[Node, NodeProfile] = {}

    def stop(self, node: Node, started: float, result: object) -> object:
        seconds = time.perf_counter() - started
        if node not in self._rows:
            label = node.op["label"] if isinstance(node.op, Fused) else type(node.op).__name__
            self._rows[node] = NodeProfile((node.original or node).name, label)
        row, outputs = self._rows[node], result if isinstance(result, (list, tuple)) else [result]
        row.calls += 1
        row.seconds += seconds
        row.bytes = max(
            row.bytes, sum(one.nbytes for one in outputs if isinstance(one, np.ndarray))
        )
        return result

    def profile(self) -> Profile:
        listed = {node.original or node for node in self._rows}

        def unlisted_sources(node: Node | None) -> list[Node]:
            sources = (value.node for value in node.inputs) if node else ()
            return [one for one in sources if one and one not in listed and not one.blocks]

        for node, row in self._rows.items():
            covered = in_order(unlisted_sources(node.original), unlisted_sources)
            listed.update(covered)
            row.covers = tuple(earlier.name for earlier in covered)
        return Profile(sorted(self._rows.values(), key=lambda row: -row.seconds))
