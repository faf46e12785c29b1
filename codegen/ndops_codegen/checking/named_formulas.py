"""Check the headings of a schema's `formula` blocks. Their text is checked where it is called."""

from __future__ import annotations

import itertools
import keyword
from collections.abc import Mapping, Sequence

from ..formulas import builtins_and_methods, numpy_names
from ..formulas.named_formulas import Case, NamedFormula
from ..formulas.syntax import is_public
from ..model import Formula, Package
from ..problems import Report
from ..reading.node import Node


def named_formulas(
    files: Sequence[Node], package: Package, report: Report
) -> dict[str, NamedFormula]:
    blocks: dict[str, list[Node]] = {}
    for node in (node for file in files for node in file.all("formula")):
        blocks.setdefault(node.text("name"), []).append(node)
    taken = {*builtins_and_methods.FUNCTIONS, *numpy_names.FUNCTIONS}
    taken |= {*package.by_name, *package.by_function_name}
    formulas = {}
    for name, nodes in blocks.items():
        if not _is_name(name):
            report.add(
                nodes[0].at("name"), "missing-name", "a formula's name must be an identifier"
            )
        elif name in taken:
            message = f"{name}: an op or a built-in function has that name"
            report.add(nodes[0].at("name"), "duplicate-op", message)
        else:
            _check_blocks(name, nodes, report)
            inputs = _inputs(name, nodes[0], report)
            formulas[name] = NamedFormula(name, nodes[0].text("doc"), inputs, [*map(_case, nodes)])
    return formulas


def report_unused(formulas: Mapping[str, NamedFormula], report: Report) -> None:
    for name, formula in formulas.items():
        if not formula.functions and not report.errors:
            message = f"{name}: no op calls it, so its text is not checked"
            report.add(formula.cases[0].result.place, "unused-formula", message)


def _is_name(word: str) -> bool:
    return is_public(word) and not keyword.iskeyword(word)


def _inputs(name: str, node: Node, report: Report) -> list[str]:
    words = node.text("inputs").replace(",", " ").split()
    inputs = list(dict.fromkeys(filter(_is_name, words)))
    if inputs != words:
        message = f'{name}: inputs takes distinct names, such as "x, axis"'
        report.add(node.at("inputs"), "bad-field", message)
    return inputs


def _check_blocks(name: str, nodes: Sequence[Node], report: Report) -> None:
    for earlier, later in itertools.pairwise(nodes):
        if earlier.place.file != later.place.file:  # the order of the files must not matter
            message = f"{name}: its blocks must stand in one file, but one is at {earlier.place}"
            report.add(later.place, "duplicate-op", message)
            return
        if "require" not in earlier:
            message = f"{name}: the block at {earlier.place} has no require, so this one is unused"
            report.add(later.place, "duplicate-op", message)
        if "inputs" in later:
            message = f"{name}: only the first block of a name has inputs"
            report.add(later.at("inputs"), "bad-field", message)


def _case(node: Node) -> Case:
    return Case(
        tuple(Formula(*placed) for placed in node.placed("require")),
        tuple(Formula(*placed) for placed in node.placed("let")),
        Formula(node.text("outputs"), node.at("outputs")),
    )
