"""The graph of a function for one set of shapes, dtypes and options, and that of its gradient."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import OpError
from ..execution.plan import Plan, copy_shared
from ..ir.current_trace import Trace, tracing
from ..ir.program import Program
from ..ir.variable import Variable
from ..transforms.copies import Transplant
from ..transforms.gradients import or_zeros, pull_back
from ..transforms.pruning import needs
from ..values import convert, dtypes, seeds
from ..values.arrays import read_only
from ..values.specs import TensorListSpec, TensorSpec, with_shape
from ..values.types import Array, Generator
from .graph import Graph
from .nesting import is_tensor, leaves, nested_map

Positions = tuple[int, ...]


class TracedCall:
    def __init__(self, program: Program, inputs: Sequence[Variable], layout: Any) -> None:
        """`layout` is what the function returned: Variables, which may be nested, or None."""
        self.inputs, self._program, self._layout = inputs, program, layout
        self.outputs: list[Variable] = [leaf for leaf in leaves(layout) if leaf is not None]
        nodes = list(program.top.walk())
        self.is_random = any(
            program.draws_afresh(node.call.arguments[parameter.name])
            for node in nodes
            for parameter in node.call.descriptor.parameters
            if parameter.kind == "seed"
        )
        effects = [node.outputs[0] for node in nodes if node.call.descriptor.has_effects]
        self.plan = Plan(program, self.outputs, effects=effects)
        self.pullback = functools.cache(self._pullback)
        self.outputs_read = functools.cache(self._outputs_read)

    def run(self, arrays: Sequence[Array], draw: int = 1) -> list[Array]:
        """The outputs in a flat list. Two runs with one `draw` make the same random draws."""
        feeds = dict(zip(self.inputs, map(read_only, arrays), strict=True))
        return copy_shared(self.plan.run(feeds, draw=draw))

    def results(self, arrays: Sequence[Array], generator: Generator | None = None) -> Any:
        """The outputs, laid out as the function returns them."""
        draw = int(seeds.generator(generator).integers(1, 2**63)) if self.is_random else 1
        return self.nest(self.run(arrays, draw))

    def nest(self, outputs: Sequence[Any]) -> Any:
        """Put the flat outputs into the tuples, lists and dicts that the function returns."""
        if isinstance(self._layout, Variable):
            return outputs[0]
        waiting = iter(outputs)
        return nested_map(lambda leaf: None if leaf is None else next(waiting), self._layout)

    def _pullback(
        self, wanted: Positions, seeded: Positions, kept: Positions
    ) -> tuple[TracedCall, Positions]:
        """Build the gradients of the `wanted` inputs, given gradients for the `seeded` outputs.

        The caller has saved the `kept` outputs of the forward run, so they are not computed again.
        Returns a call, and where its inputs stand in `[*inputs, *outputs, *output_gradients]`.
        """
        program = self._program
        with program.inside(program.top.scratch()), program.hiding():
            block = program.block
            grads = [_placeholder(program, "gradient", output.spec) for output in self.outputs]
            terms = [(self.outputs[at], grads[at]) for at in seeded]
            nodes = needs([output for output, _ in terms]).of(program.top)
            wrt = [self.inputs[at] for at in wanted]
            found = or_zeros(pull_back(nodes, terms, wrt), wrt)
        values = [*self.inputs, *self.outputs, *grads]
        count = len(self.inputs)
        at_hand = [
            *range(count),
            *(count + at for at in kept),
            *range(count + len(grads), len(values)),
        ]
        places = {values[at]: at for at in reversed(at_hand) if values[at].kind != "constant"}
        needed = needs(found, follows=lambda variable: variable not in places)
        fed = sorted(places.keys() & needed.values, key=places.__getitem__)
        copier = Transplant(program, needed)
        gradients = copier.copy_all([program.top, block], found, fed)
        call = TracedCall(copier.program, [copier[variable] for variable in fed], gradients)
        return call, tuple(places[variable] for variable in fed)

    def _outputs_read(self, wanted: Positions) -> Positions:
        """The outputs that are worth keeping, since the gradients of these inputs use them."""
        floats = tuple(
            at for at, output in enumerate(self.outputs) if dtypes.is_float(output.dtype)
        )
        with contextlib.suppress(OpError):  # the output that has no gradient may go unused
            _, reads = self.pullback(wanted, floats, floats)
            return tuple(at for at in floats if len(self.inputs) + at in reads)
        return ()


def trace_call(
    function: Callable[..., Any], arguments: Any, specs: Sequence[TensorSpec]
) -> TracedCall:
    """Call `function` on placeholders, and return its graph.

    `arguments` is the pair `(args, kwargs)`, and `specs` are those of the tensors in it.
    """
    program = Graph(seed=0).__ndops__
    program.varying_seeds = set()
    inputs = [_placeholder(program, f"input_{at}", spec) for at, spec in enumerate(specs)]
    waiting = iter(inputs)
    positional, named = nested_map(
        lambda value: next(waiting) if is_tensor(value) else value, arguments
    )
    try:
        with tracing(Trace(program)):
            result = function(*positional, **named)
    except TypeError as error:
        if "does not support ufuncs" in str(error):
            error.add_note("A traced function must use ops: ndops.math.tanh, and not np.tanh.")
        raise
    return TracedCall(program, inputs, nested_map(functools.partial(_as_output, program), result))


def _placeholder(program: Program, name: str, spec: TensorSpec) -> Variable:
    return program.value("placeholder", name, with_shape(spec, spec.shape), program.top)


def _as_output(program: Program, value: Any) -> Variable | None:
    is_list = isinstance(getattr(value, "spec", None), TensorListSpec)
    if is_list or not (
        value is None or is_tensor(value) or isinstance(value, (int, float, np.generic))
    ):
        raise OpError(f"a traced function must return tensors, not {convert.describe(value)}")
    return None if value is None else program.as_variable(value)
