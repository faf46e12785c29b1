"""Hints about which tensors are weights, which a reader and its mappings collect."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values import dtypes


@dataclass
class WeightHints:
    is_training: bool = False
    """Whether the user asked for a trainable graph."""
    stored: dict[Variable, bool | None] = field(default_factory=dict)
    """The model's float tensors, each with whether it was trained, if the file says."""
    aliases: dict[Variable, list[str]] = field(default_factory=dict)
    """The author's names for a tensor that an exporter has renamed."""
    roles: dict[Variable, str | None] = field(default_factory=dict)
    """For each marked use, the reason to freeze the tensor behind it, or None to train it."""

    def with_role(self, value: Variable, reason: str | None) -> Variable:
        """Mark this one use with an identity node, since other nodes may share the tensor."""
        is_literal = value.kind == "constant" and value not in self.stored
        if not self.is_training or is_literal or not dtypes.is_float(value.dtype):
            return value
        marked = catalogue.base.identity(value)
        self.roles[marked] = reason
        return marked
