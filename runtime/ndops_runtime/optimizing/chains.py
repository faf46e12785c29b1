"""Run a chain of elementwise ops in one array, block by block, while each is in the cache.

An op takes part if it has a function `<name>_out(out, ...)` beside its kernel, which stores its
result for float32 or float64 tensors in `out`. Any of those tensors may be `out` itself.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.built_in import declared
from ..core.nodes import Node
from ..core.stock import stock
from ..core.variable import Variable
from ..values.specs import TensorSpec
from ..values.types import Array
from . import threads
from .arguments import ALL, normal_arguments
from .matching import made_by
from .passes import Fused, Pass

_BLOCK = 2**17  # elements. On fewer, threads mostly wait for the GIL.
_LEAST_ALONE = 2**12  # below which one op is quicker by itself
_PREVIOUS = -1


class Step(NamedTuple):
    name: str
    store: Callable[..., object]
    tensors: Mapping[str, int]
    """Each tensor's position among the chain's inputs, or _PREVIOUS for the last step's result."""
    options: Mapping[str, object]


class Chain(Fused):
    """`spare` is the position of an input that nothing needs after the first step, or None."""

    __slots__ = ()
    descriptor = declared("chain", "inputs steps spare spec")

    @property
    def label(self) -> str:
        return "+".join(step.name for step in self["steps"])

    def compute(
        self, inputs: Sequence[Array], steps: Sequence[Step], spare: int | None, spec: TensorSpec
    ) -> Array:
        shapes = {x.shape for x in inputs if x.ndim}
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        if spare is not None and inputs[spare].shape == shape:
            out = inputs[spare]
        else:  # in the layout of an input, so that the two are walked alike
            model = next((x for x in inputs if x.shape == shape and 0 not in x.strides), None)
            out = np.empty(shape, spec.dtype) if model is None else np.empty_like(model)

        def run_steps(block: Array, arrays: Sequence[Array]) -> None:
            values = [*arrays, block]
            for _, store, tensors, options in steps:
                store(block, **{name: values[at] for name, at in tensors.items()}, **options)

        if out.size <= 2 * _BLOCK:
            run_steps(out, inputs)
        else:
            threads.share(lambda piece: run_steps(*piece), list(_blocks(out, inputs)))
        return out


def _blocks(out: Array, inputs: Sequence[Array]) -> Iterator[tuple[Array, Sequence[Array]]]:
    """Pieces of `out` that lie together in memory, each with the same piece of each input."""
    order = sorted(range(out.ndim), key=lambda axis: -out.strides[axis])
    whole = out.transpose(order)
    spread = [np.broadcast_to(x, out.shape).transpose(order) if x.ndim else x for x in inputs]
    axis = next(at for at in range(out.ndim) if math.prod(whole.shape[at + 1 :]) <= _BLOCK)
    step = _BLOCK // math.prod(whole.shape[axis + 1 :])
    first: tuple[int | slice, ...] = (*[0] * axis, slice(step))
    # What is the same for each piece is written out once, since NumPy broadcasts slowly.
    fixed = {
        at: x[first].copy()
        for at, x in enumerate(spread)
        if x.ndim and not any(x.strides[: axis + 1])
    }
    for outer in itertools.product(*map(range, whole.shape[:axis])):
        for start in range(0, whole.shape[axis], step):
            key: tuple[int | slice, ...] = (*outer, slice(start, start + step))
            piece = whole[key]
            parts = [x[key] if x.ndim else x for x in spread]
            for at, same in fixed.items():
                parts[at] = same[: len(piece)]
            yield piece, parts


def _store_of(node: Node) -> Callable[..., object] | None:
    if len(node.outputs) != 1 or not normal_arguments(node, ALL):
        return None
    return getattr(node.call.descriptor.kernels, f"{node.call.function_name}_out", None)


class Chaining(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        if _store_of(node) is None:
            return None
        user = self.sole_user(node.outputs[0])
        if user is not None and _store_of(user) and self._before(user) is node:
            return None  # the chain goes on
        nodes = [node]
        while (earlier := self._before(nodes[-1])) is not None:
            nodes.append(earlier)
        nodes.reverse()
        spare = next(filter(self._is_spare, nodes[0].inputs), None)
        size = node.outputs[0].spec.size
        if len(nodes) == 1 and size is not None and size < _LEAST_ALONE:
            return None
        inputs: dict[Variable, int] = {}
        steps = []
        for member, previous in zip(nodes, [None, *nodes], strict=False):
            tensors, options = {}, {}
            for name, value in normal_arguments(member, ALL).items():
                if not isinstance(value, Variable):
                    options[name] = value
                elif previous is not None and value.node is previous:
                    tensors[name] = _PREVIOUS
                else:
                    tensors[name] = inputs.setdefault(value, len(inputs))
            store = _store_of(member)
            assert store is not None
            steps.append(Step(type(member.call).__name__, store, tensors, options))
        spec = node.outputs[0].spec
        at = None if spare is None else inputs[spare]
        return self.add(Chain(tuple(self[x] for x in inputs), steps, at, spec), spec)

    def _before(self, node: Node) -> Node | None:
        """The elementwise node whose result only this one needs, if it is known to be as large."""
        for variable in node.inputs:
            earlier = variable.node
            is_as_large = variable.shape is not None and variable.shape == node.outputs[0].shape
            if earlier and is_as_large and self.sole_user(variable) and _store_of(earlier):
                return earlier
        return None

    def _is_spare(self, variable: Variable) -> bool:
        """Whether it is a new array that only one node reads."""
        node = variable.node
        if node is None or not variable.shape or not self.sole_user(variable):
            return False
        is_product = bool(made_by(variable, stock.ops.Matmul, ALL))
        return is_product or isinstance(node.op, Fused) or _store_of(node) is not None
