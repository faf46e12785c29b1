"""What some outputs need, compiled once and run many times."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from ..core import scopes
from ..core.blame import failure_at
from ..core.nodes import Block
from ..core.program import Program
from ..core.variable import Variable
from ..errors import GraphError
from ..transforms.pruning import needs
from ..values import seeds
from ..values.arrays import read_only
from ..values.types import Array
from .compiler import Compiler
from .profiling import Stopwatch

_FILE = "<ndops plan>"
_TRUE = read_only(np.array(True))
_Function = Callable[[list[Array], Mapping[Variable, Array], int], tuple[Array, ...]]


class Plan:
    def __init__(
        self,
        program: Program,
        outputs: Sequence[Variable],
        scratch: Block | None = None,
        effects: Sequence[Variable] = (),
        stopwatch: Stopwatch | None = None,
    ) -> None:
        """`scratch` holds further nodes. `effects` are computed too, wherever they lie."""
        for output in outputs:
            for block in output.block.outward():
                if block not in (program.top, scratch):
                    scopes.holder_of(block, output)
        needed = needs([*outputs, *effects])
        self._program = program
        self._placeholders = sorted(
            (variable for variable in needed.values if variable.kind == "placeholder"),
            key=lambda variable: variable.serial,
        )
        nodes = [*needed.of(program.top), *(needed.of(scratch) if scratch else ())]
        compiler = Compiler(self._placeholders, nodes, outputs, needed, stopwatch)
        self._blamed, self._is_random = compiler.blamed, compiler.is_random
        exec(compile(compiler.source, _FILE, "exec"), compiler.globals)
        self._function = cast(_Function, compiler.globals["run"])

    def run(self, feeds: Mapping[Variable, Array], training: bool = False) -> Sequence[Array]:
        """The outputs. One in a branch that was not taken is ABSENT."""
        try:
            fed = [feeds[placeholder] for placeholder in self._placeholders]
        except KeyError:
            missing = ", ".join(repr(one.name) for one in self._placeholders if one not in feeds)
            raise GraphError(f"these outputs need a feed for {missing}") from None
        program, draw = self._program, 0
        if self._is_random:
            with program.lock:
                program.draws += 1
                draw = seeds.set_apart(program.draws, program.generation)
        arrays = program.state.arrays
        if training and program.training is not None:
            arrays = arrays | {program.training: _TRUE}
        try:
            return self._function(fed, arrays, draw)
        except Exception as error:
            frame = error.__traceback__ and error.__traceback__.tb_next
            node = frame and self._blamed[frame.tb_lineno - 1]
            if node is None or (failure := failure_at(node, error)) is error:
                raise
            raise failure from error


def unshared(results: Sequence[Array]) -> list[Array]:
    """Copy each result that shares memory with the graph, a feed, or another result."""
    owners = set()
    copies = []
    for result in results:
        if isinstance(result, np.ndarray):
            owner = id(result if result.base is None else result.base)
            if not result.flags.writeable or owner in owners:
                result = result.copy()
            owners.add(owner)
        copies.append(result)
    return copies
