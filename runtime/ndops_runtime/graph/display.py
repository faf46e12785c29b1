"""A graph as a table, as DOT text, and as a picture."""

from __future__ import annotations

import collections
import html
from typing import TYPE_CHECKING

from ..core.variable import Variable, ops_of
from ..signature.binding import variables_in
from .kept import KeptOp

if TYPE_CHECKING:
    from .graph import Graph

_COLOURS = {
    "placeholder": "#d7e9fb",
    "variable": "#fde7c4",
    "constant": "#e8e8e8",
    "output": "#ffffff",
}
_MOST_DRAWN = 300
_BOX_WIDTH, _BOX_HEIGHT, _GAP = 190, 40, 26


def _role(variable: Variable) -> str:
    if isinstance(variable.op, KeptOp):
        return f"{variable.op.arguments['name']}{' (missing)' * bool(variable.op.lack)}"
    return variable.kind if variable.op is None else type(variable.op).__name__


def _inputs(variable: Variable) -> list[Variable]:
    """Its named inputs; arrays that were passed straight to the op have no node."""
    used = variables_in(variable.op._arguments) if variable.op else ()
    return [each for each in used if variable.graph._named.get(each.name) is each]


def totals(graph: Graph) -> str:
    weights = sum(each.spec.size or 0 for each in graph.variables)
    return f"{len(ops_of(graph)):,} ops and {weights:,} trainable values"


def summary(graph: Graph) -> str:
    rows = [("Name", "Kind or op", "Dtype and shape", "Inputs")]
    rows += [
        (each.name, _role(each), str(each.spec), ", ".join(source.name for source in _inputs(each)))
        for each in graph
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(3)] + [0]
    rows.insert(1, ("-" * widths[0], "-" * widths[1], "-" * widths[2], "------"))
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    missing = [f"Cannot run: {', '.join(graph.missing_ops)}"] * bool(graph.missing_ops)
    return "\n".join([*lines, totals(graph), *missing])


def dot(graph: Graph) -> str:
    lines = ["digraph {", '  node [shape=box, style="rounded,filled"];']
    for each in graph:
        label = f"{each.name}\n{_role(each)} {each.spec}"
        label = label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'  n{each._serial} [label="{label}", fillcolor="{_COLOURS[each.kind]}"];')
        lines += [f"  n{source._serial} -> n{each._serial};" for source in _inputs(each)]
    return "\n".join([*lines, "}"])


def svg(graph: Graph) -> str | None:
    """A picture in layers, which needs no Graphviz. None if the graph is too large to read."""
    variables = list(graph)
    if not 0 < len(variables) <= _MOST_DRAWN:
        return None
    layers: dict[Variable, int] = {}
    for each in variables:
        layers[each] = max((layers.get(source, -1) + 1 for source in _inputs(each)), default=0)
    for each in variables:  # a weight stands just above its first use
        if each.op is None:
            layers[each] = min(
                (layers[user] - 1 for user in variables if each in _inputs(user)), default=0
            )
    columns = collections.Counter[int]()
    corners = {}
    for each in sorted(variables, key=lambda each: each.op is None):
        corners[each] = (
            4 + columns[layers[each]] * (_BOX_WIDTH + _GAP),
            4 + layers[each] * (_BOX_HEIGHT + _GAP),
        )
        columns[layers[each]] += 1
    edges, boxes = [], []
    for each, (x, y) in corners.items():
        middle = _BOX_WIDTH // 2
        for left, top in (corners[source] for source in _inputs(each)):
            bend = _BOX_WIDTH * (y - top > _BOX_HEIGHT + _GAP)  # round the layers in between
            start, turn = (
                f"{left + middle} {top + _BOX_HEIGHT}",
                f"{(left + x) // 2 + middle + bend} {(top + _BOX_HEIGHT + y) // 2}",
            )
            edges.append(f'<path d="M{start} Q{turn} {x + middle} {y}" fill="none" stroke="#888"/>')
        boxes.append(
            f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="6" '
            f'fill="{_COLOURS[each.kind]}" stroke="#555"/>'
        )
        for drop, text in ((16, each.name), (32, f"{_role(each)} {each.spec}")):
            shown = html.escape(text if len(text) <= 34 else text[:31] + "...")
            boxes.append(f'<text x="{x + middle}" y="{y + drop}">{shown}</text>')
    width = max(columns.values()) * (_BOX_WIDTH + _GAP)
    height = (max(layers.values()) + 1) * (_BOX_HEIGHT + _GAP)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="11" text-anchor="middle">'
        f"{''.join(edges + boxes)}</svg>"
    )
