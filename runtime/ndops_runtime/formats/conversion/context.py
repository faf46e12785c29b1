"""The conversion that is running: an import, the export to ONNX, or the lowering for Java.

A mapping gets only its node's inputs and options. `tools` finds everything else here.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...ir.program import Program
from ...ir.variable import Variable
from .constants import Constants


@dataclass
class Conversion:
    program: Program
    """The graph to which mappings add their nodes."""
    constants: Constants = field(default_factory=Constants)
    node_name: str = ""
    """The name of the node that is being converted, if it has one in a model's file."""
    output_count: int = 0
    """How many outputs that node lists there."""

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        token = CURRENT.set(self)
        try:
            yield
        finally:
            CURRENT.reset(token)

    def frozen(self, value: Variable, reason: str) -> Variable:
        """A conversion that decides which tensors are weights overrides this."""
        return value


CURRENT = contextvars.ContextVar[Conversion]("conversion")
