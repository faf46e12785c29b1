"""Check the mappings that state another format's ops in terms of the catalogue's."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ..model import Package
from ..problems import Report
from ..reading.node import Node
from .checker import Checker, without_overlap, words
from .formulas import MappingTranslator
from .model import Table
from .named_formulas import NamedFormulas


def checked_mappings(files: Sequence[Node], catalogue: Package, report: Report) -> Table:
    formulas = NamedFormulas(files, report)
    new_translator = functools.partial(MappingTranslator, catalogue, formulas=formulas.signatures)
    mappings = [
        Checker(node, report).mapping(new_translator, words(file.text("ignore")))
        for file in files
        for node in file.all("mapping")
    ]
    table = Table(without_overlap(mappings, report), formulas.checked(new_translator))
    formulas.report_unused(table.blocks)
    return table


def own_mappings(nodes: Sequence[Node], catalogue: Package, own: Package, report: Report) -> Table:
    """Check the mappings of a user's schema, whose formulas may call that schema's ops."""
    new_translator = functools.partial(MappingTranslator, catalogue, own=own)
    mappings = [Checker(node, report).mapping(new_translator) for node in nodes]
    return Table(without_overlap(mappings, report))
