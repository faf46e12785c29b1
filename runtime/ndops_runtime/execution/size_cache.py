"""Remember the values that depend only on sizes and constants, for runs with the same sizes.

An exported model works out its shapes, positions and masks in many small nodes, which cost as much
as its layers do on small inputs.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..ir.list_gradient_ops import is_list
from ..ir.nodes import Node
from ..ir.variable import Variable
from ..optimizing.pattern_matching import constant_of
from ..optimizing.rewritable_nodes import is_plain
from ..values.arrays import read_only
from ..values.types import Array

_MOST_ENTRIES = 16
_MOST_BYTES = 2**15  # of an entry


class SizeSources:
    """Finds the values that depend only on sizes and constants, and whose sizes they need."""

    def __init__(self) -> None:
        self._sources: dict[Variable, tuple[Variable, ...]] = {}

    def add(self, node: Node) -> bool:
        """Note a node, and tell whether it depends only on sizes. Nodes must come in order."""
        measured = self.measured_by(node)
        others = (x for x in node.inputs[len(measured) :] if x not in self._sources)
        # A constant that training sets, as `g.training` or a running mean, has no fixed value.
        if any(constant_of(x) is None for x in others) or not is_plain(node):
            return False
        if any(map(is_list, (*node.inputs, *node.outputs))):
            return False
        self._sources |= dict.fromkeys(node.outputs, (*self.of(node.inputs), *measured))
        return True

    def measured_by(self, node: Node) -> list[Variable]:
        """Return the input whose shape alone the node reads, unless that input is cached too."""
        is_of_sizes = node.call.descriptor.elements_from == "sizes"
        return [x for x in node.inputs[:1] if is_of_sizes and x not in self._sources]

    def of(self, values: Iterable[Variable]) -> list[Variable]:
        return list({source: None for x in values for source in self._sources.get(x, ())})


class SizeCache(dict[object, tuple[Array, ...]]):
    """The results of some consecutive nodes, by the shapes that they depend on."""

    def keep(self, shapes: object, results: tuple[Array, ...]) -> tuple[Array, ...]:
        """Store small results, and return the stored copies, so that all runs round alike."""
        if sum(result.nbytes for result in results) > _MOST_BYTES:
            return results
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        # A copy, since a view would keep all of a larger array alive.
        kept = self[shapes] = tuple([read_only(np.array(result)) for result in results])
        return kept
