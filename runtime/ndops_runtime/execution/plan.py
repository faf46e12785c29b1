"""What some outputs need, compiled once and run many times."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..core.variable import Variable, ancestors, ops_of
from ..errors import GraphError
from ..graph.flow_ops import FlowOp
from ..graph.flow_source import DEAD, FlowWriter
from ..values.types import Array
from .source import Writer, at_node

_FILE = "<ndops plan>"


class Plan:
    def __init__(self, outputs: Sequence[Variable]) -> None:
        needed = ancestors(outputs)
        self.placeholders = [each for each in needed if each._kind == "placeholder"]
        ops = ops_of(needed)
        has_flow = any(isinstance(op, FlowOp) for op in ops)
        writer = (FlowWriter if has_flow else Writer)(self.placeholders, ops, outputs)
        self._ops = [op for _, op in writer.lines]
        self._may_be_dead = outputs if has_flow else ()
        self.is_random = writer.is_random
        exec(compile(writer.source, _FILE, "exec"), writer.globals)
        self._function: Callable[[list[Array], int], tuple[Any, ...]] = writer.globals["run"]

    def run(self, feeds: Mapping[Variable, Array], draw: int, dead_is_none: bool) -> list[Any]:
        """The outputs. `draw` numbers the run, so that random nodes differ between runs."""
        try:
            fed = [feeds[each] for each in self.placeholders]
        except KeyError:
            missing = ", ".join(repr(each.name) for each in self.placeholders if each not in feeds)
            raise GraphError(f"these outputs need a feed for {missing}") from None
        try:
            results = self._function(fed, draw)
        except Exception as error:
            frame = error.__traceback__ and error.__traceback__.tb_next
            if frame is None:
                raise
            explained = at_node(self._ops[frame.tb_lineno - 2], error)
            if explained is error:
                raise
            raise explained from error
        if dead_is_none:
            return _unshared([None if each is DEAD else each for each in results])
        for output, result in zip(self._may_be_dead, results, strict=False):
            if result is DEAD:
                raise GraphError(f"{output!r} lies in a branch that this run did not take")
        return _unshared(results)


def _unshared(results: Sequence[Any]) -> list[Any]:
    """Copy each result that shares memory with the graph, a feed, or another result."""
    owners = set()
    unshared = []
    for result in results:
        if isinstance(result, np.ndarray):
            owner = id(result if result.base is None else result.base)
            if not result.flags.writeable or owner in owners:
                result = result.copy()
            owners.add(owner)
        unshared.append(result)
    return unshared
