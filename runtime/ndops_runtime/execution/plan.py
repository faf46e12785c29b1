"""A plan: the nodes that some outputs need, compiled once and run many times."""

from __future__ import annotations

import functools
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from ..errors import GraphError, OpError
from ..ir import branch_values
from ..ir.error_locations import failure_at
from ..ir.list_gradient_ops import is_list
from ..ir.nodes import Block, Node
from ..ir.program import Program
from ..ir.variable import Variable
from ..ops.eager_execution import runs_users_code
from ..optimizing.expansion import draws_by_definition, with_definitions_expanded
from ..optimizing.passes import Draft
from ..transforms.pruning import needs
from ..values import seeds
from ..values.arrays import read_only
from ..values.types import Array
from .compiler import Compiler
from .profiling import Stopwatch

LARGE = 2**14
"""A run is optimized if some tensor has so many elements. On smaller ones, that gains nothing."""
_FILE = "<ndops plan>"
_TRUE = read_only(np.array(True))
_Function = Callable[[list[Array], Mapping[Variable, Array], int], Sequence[Array]]

# Allocate and free 3 MB once. glibc keeps free memory up to twice the largest block that it has
# freed, so the runs of a small model then reuse their pages, and need not fault them in again.
np.empty(3 << 20, np.uint8)


def _run_code(
    function: _Function,
    blamed: Sequence[Node | None],
    fed: list[Array],
    arrays: Mapping[Variable, Array],
    draw: int,
) -> Sequence[Array]:
    """Run a compiled function. An error names the node that `blamed` has for its line."""
    try:
        return function(fed, arrays, draw)
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        nodes = (blamed[line - 1] for frame, line in frames if frame.f_code.co_filename == _FILE)
        node = next(nodes, None)
        if node is None or (failure := failure_at(node, error)) is error:
            raise
        raise failure from error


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
        blocks = [program.top, scratch] if scratch else [program.top]
        for output in outputs:
            for block in output.block.outward():
                if block not in blocks:
                    branch_values.holder_of(block, output)
        self._draft = Draft(program, blocks, [*outputs, *effects])
        self._count, self._stopwatch = len(outputs), stopwatch
        needed = needs(self._draft.roots)
        self._placeholders = sorted(
            (variable for variable in needed.values if variable.kind == "placeholder"),
            key=lambda variable: variable.serial,
        )
        self._nodes = needed.nodes
        self._is_random = any(node.call.descriptor.is_random for node in needed.nodes)
        self._is_large = any((value.spec.size or 0) >= LARGE for value in needed.values)
        self._free = [
            at
            for at, fed in enumerate(self._placeholders)
            if fed.spec.size is None and not is_list(fed)
        ]
        self._codes: dict[bool, _Function] = {}
        """The plain code and the optimized code. Each is compiled when a run first needs it."""

    @property
    def _is_repeatable(self) -> bool:
        """Whether the plan can safely run twice, as it has no effects and runs no user's code."""
        return not any(
            node.call.descriptor.has_effects or runs_users_code(node.op) for node in self._nodes
        )

    def _code(self, is_optimized: bool) -> _Function:
        if is_optimized not in self._codes:
            with self._draft.program.lock:  # another thread may compile it while this one waits
                self._codes[is_optimized] = self._codes.get(is_optimized) or self._compile(
                    is_optimized
                )
        return self._codes[is_optimized]

    def _compile(self, is_optimized: bool) -> _Function:
        draft, program = self._draft, self._draft.program
        if program.imported_from == "ONNX":
            from ..optimizing.float16_widening import with_float16_widened

            draft = with_float16_widened(draft)
        if is_optimized:
            from ..optimizing.pipeline import optimize

            draft = optimize(with_definitions_expanded(draft))
        elif any(map(draws_by_definition, self._nodes)):
            draft = with_definitions_expanded(draft)
        compiler = Compiler(
            draft, self._placeholders, program.state.arrays, self._count, self._stopwatch
        )
        exec(compile(compiler.source, _FILE, "exec"), compiler.globals)
        function = cast(_Function, compiler.globals["run"])
        if program.imported_from:  # models compute infinities and NaNs, and mask them
            function = np.errstate(all="ignore")(function)
        return functools.partial(_run_code, function, compiler.blamed)

    def run(
        self,
        feeds: Mapping[Variable, Array],
        training: bool = False,
        *,
        arrays: Mapping[Variable, Array] | None = None,
        draw: int = 0,
    ) -> Sequence[Array]:
        """The outputs. One in a branch that was not taken is ABSENT.

        By default a run has the graph's weights as its `arrays`, and makes the graph's next draw.
        """
        try:
            fed = [feeds[placeholder] for placeholder in self._placeholders]
        except KeyError:
            missing = ", ".join(repr(one.name) for one in self._placeholders if one not in feeds)
            raise GraphError(f"these outputs need a feed for {missing}") from None
        program = self._draft.program
        if self._is_random and not draw:
            with program.lock:
                program.draws += 1
                draw = seeds.set_apart(program.draws, program.generation)
        arrays = program.state.arrays if arrays is None else arrays
        if training and program.training is not None:
            arrays = {**arrays, program.training: _TRUE}
        is_large = self._is_large or (
            self._free and max(fed[at].size for at in self._free) >= LARGE
        )
        if not (is_large and program.optimizes):
            return self._code(False)(fed, arrays, draw)
        code = self._code(True)
        try:
            return code(fed, arrays, draw)
        except OpError:
            if not self._is_repeatable:
                raise
        return self._code(False)(fed, arrays, draw)  # whose error names the user's node


def copy_shared(results: Sequence[Array]) -> list[Array]:
    """Copy each result that shares memory with the graph, a feed, or another result.

    A result that is not in C order is copied too, since the plan chose its layout.
    """
    owners = set()
    copies = []
    for result in results:
        if isinstance(result, np.ndarray):
            owner = id(result if result.base is None else result.base)
            if not (result.flags.writeable and result.flags.c_contiguous) or owner in owners:
                result = result.copy()
            owners.add(owner)
        copies.append(result)
    return copies
