"""A graph as a table, as DOT text, and as a picture."""

from __future__ import annotations

import collections
import html

from ..ir.nodes import in_order
from ..ir.program import Program
from ..ir.structural_ops import Cond, While
from ..ir.variable import Variable, variables_in
from ..values.text import printable

_COLOURS = {
    "placeholder": "#d7e9fb",
    "variable": "#fde7c4",
    "constant": "#e8e8e8",
    "output": "#ffffff",
}
_MOST_DRAWN = 300
_BOX_WIDTH, _BOX_HEIGHT, _GAP = 190, 40, 26


def _role(variable: Variable) -> str:
    op = variable.op
    if op is None:
        return "loop variable" if variable.kind == "output" else variable.kind
    if op.op_name == "kept":
        return f"{op.arguments['name']}{' (missing)' if op.arguments['lack'] else ''}"
    return type(op).__name__


def _captions(variable: Variable) -> tuple[str, str]:
    return printable(variable.name), printable(f"{_role(variable)} {variable.spec}")


def _inputs(variable: Variable) -> list[Variable]:
    """The inputs to show for a value.

    Hidden ones, such as arrays passed to the op, are left out.
    """
    return list(filter(variable.program.is_named, _sources(variable)))


def _sources(variable: Variable) -> list[Variable]:
    node, holder = variable.node, variable.block.node
    if node is None:
        if holder is None or not isinstance(holder.op, While):
            return []
        starts = dict(zip(variable.block.parameters, holder.op["initial"], strict=True))
        return [starts[variable]]
    if not isinstance(node.op, (Cond, While)):
        return list(variables_in(node.op.arguments))
    at = {output: at for at, output in enumerate(node.outputs)}[variable]
    if isinstance(node.op, Cond):
        return [node.op["predicate"], *(branch.results[at] for branch in node.blocks)]
    condition, *following = node.blocks[0].results
    return [condition, following[at]]


def missing_ops(program: Program) -> list[str]:
    kept = (node.op.arguments for node in program.top.walk() if node.op.op_name == "kept")
    return sorted({arguments["name"] for arguments in kept if arguments["lack"]})


def headline(program: Program) -> str:
    named = program.named()
    nodes = {variable.node for variable in named} - {None}
    weights = sum(variable.spec.size or 0 for variable in named if variable.trainable)
    return f"{len(nodes):,} ops and {weights:,} trainable values"


def _why_frozen(variable: Variable) -> str | None:
    program = variable.program
    return "an update sets it" if variable in program.updated else program.frozen.get(variable)


def summary(program: Program) -> str:
    rows: list[tuple[str, ...]] = [("Name", "Kind or op", "Dtype and shape", "Inputs")]
    rows += [
        (
            variable.name,
            _role(variable),
            str(variable.spec),
            f"(frozen: {reason})"
            if (reason := _why_frozen(variable))
            else ", ".join(source.name for source in _inputs(variable)),
        )
        for variable in program.named()
    ]
    rows = [tuple(map(printable, row)) for row in rows]
    widths = [max(len(row[column]) for row in rows) for column in range(3)] + [0]
    rows.insert(1, ("-" * widths[0], "-" * widths[1], "-" * widths[2], "------"))
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines.append(headline(program))
    if missing := missing_ops(program):
        lines.append(f"Cannot run: {printable(', '.join(missing))}")
    return "\n".join(lines)


def dot(program: Program) -> str:
    lines = ["digraph {", '  node [shape=box, style="rounded,filled"];']
    for variable in program.named():
        label = "\n".join(_captions(variable)).replace("&", "&amp;")  # Graphviz reads entities
        label = label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(
            f'  n{variable.serial} [label="{label}", fillcolor="{_COLOURS[variable.kind]}"];'
        )
        lines += [f"  n{source.serial} -> n{variable.serial};" for source in _inputs(variable)]
    return "\n".join([*lines, "}"])


def svg(program: Program) -> str | None:
    """A picture in layers, which needs no Graphviz. None if the graph is too large to read."""
    variables = program.named()
    if not 0 < len(variables) <= _MOST_DRAWN:
        return None
    layers: dict[Variable, int] = {}
    for variable in in_order(variables, _inputs):
        layers[variable] = max(
            (layers.get(source, -1) + 1 for source in _inputs(variable)), default=0
        )
    for variable in variables:  # a weight stands just above its first use
        if variable.kind != "output":
            layers[variable] = min(
                (layers[user] - 1 for user in variables if variable in set(_inputs(user))),
                default=0,
            )
    columns = collections.Counter[int]()
    corners = {}
    for variable in sorted(variables, key=lambda variable: variable.op is None):
        corners[variable] = (
            4 + columns[layers[variable]] * (_BOX_WIDTH + _GAP),
            4 + layers[variable] * (_BOX_HEIGHT + _GAP),
        )
        columns[layers[variable]] += 1
    edges, boxes = [], []
    for variable, (x, y) in corners.items():
        middle = _BOX_WIDTH // 2
        for left, top in (corners[source] for source in _inputs(variable)):
            bend = _BOX_WIDTH if y - top > _BOX_HEIGHT + _GAP else 0  # round the layers in between
            start = f"{left + middle} {top + _BOX_HEIGHT}"
            turn = f"{(left + x) // 2 + middle + bend} {(top + _BOX_HEIGHT + y) // 2}"
            edges.append(f'<path d="M{start} Q{turn} {x + middle} {y}" fill="none" stroke="#888"/>')
        boxes.append(
            f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="6" '
            f'fill="{_COLOURS[variable.kind]}" stroke="#555"/>'
        )
        for drop, text in zip((16, 32), _captions(variable), strict=True):
            shown = html.escape(text if len(text) <= 34 else text[:31] + "...")
            boxes.append(f'<text x="{x + middle}" y="{y + drop}">{shown}</text>')
    width = max(columns.values()) * (_BOX_WIDTH + _GAP)
    height = (max(layers.values()) + 1) * (_BOX_HEIGHT + _GAP)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="11" text-anchor="middle">'
        f"{''.join(edges + boxes)}</svg>"
    )
