"""The conversion of one imported node, with what only an import knows."""

from __future__ import annotations

from dataclasses import dataclass

from ...ir.variable import Variable
from ..conversion.context import CURRENT, Conversion
from ..conversion.foreign_nodes import ForeignNode
from .weight_hints import WeightHints


@dataclass(kw_only=True)
class NodeImport(Conversion):
    node: ForeignNode
    hints: WeightHints

    def frozen(self, value: Variable, reason: str) -> Variable:
        return self.hints.with_role(value, reason)


def current_import() -> NodeImport:
    conversion = CURRENT.get()
    assert isinstance(conversion, NodeImport)
    return conversion
