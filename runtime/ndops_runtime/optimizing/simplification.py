"""Remove needless work, most of which comes from gradients.

Most of the rules need fixed sizes. A gradient often repeats one number, or one for each row, to a
tensor's whole shape. An elementwise op can broadcast the small value itself, and then the large one
is never made.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..ir.nodes import Node
from ..ir.variable import Variable, map_leaves, variables_in
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..values.specs import reduced_shape
from .fusion.steps import is_wide_float, step_of, tensors_of
from .passes import Draft, Pass
from .pattern_matching import made_by, number_of
from .rewritable_nodes import ALL, is_plain, normal_arguments


class Simplification(Pass):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._before_broadcast: dict[Variable, Variable] = {}
        """For a value that only repeats a smaller one, the smaller one."""

    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        if not is_plain(node) or not is_wide_float(node.outputs[0]):
            return None
        name, output = node.call.function_name, node.outputs[0]
        if any(x.spec.size is None for x in (*node.inputs, *node.outputs)):
            return None if (power := self._power(node)) is None else [power]
        if name in ("add_bp", "concat_bp"):
            return self._operand_gradients(node)
        small = self._repeated_value(node)
        if small is None:
            small = self._elementwise(node)
        if small is None:
            return None
        self.keep(map(self._small, node.inputs))
        self._before_broadcast[output] = small
        shape: Any = output.shape
        return [small if small.shape == shape else catalogue.base.broadcast_to(small, shape)]

    def _small(self, x: Variable) -> Variable:
        return self._before_broadcast[x] if x in self._before_broadcast else self[x]

    def _repeated_value(self, node: Node) -> Any:
        """If the node only repeats a smaller value, return that in a shape that broadcasts."""
        name, given = node.call.function_name, ops.arguments_of(node.call)
        if name in ("ones_like", "zeros_like"):
            return self.program.as_variable(np.array(name == "ones_like", node.outputs[0].dtype))
        if name == "broadcast_to":
            return self._small(given["x"])
        if name not in ("reduce_sum_bp", "reduce_mean_bp"):
            return None
        if not (found := normal_arguments(node, ALL)) or not found["x"].spec.size:
            return None
        grad, shape = self[found["grad_output"]], found["x"].shape
        kept: Any = reduced_shape(shape, found["axis"], keepdims=True)
        count = found["x"].spec.size // np.prod(kept, dtype=int)
        if (small := self._small(found["grad_output"])).ndim == 0:
            grad = small
        elif grad.spec.size != np.prod(kept):
            return None
        elif grad.shape != kept:
            grad = catalogue.base.reshape(grad, kept)
        return grad / int(count) if name == "reduce_mean_bp" else grad

    def _elementwise(self, node: Node) -> Any:
        """Drop a needless elementwise op, such as `x * 1`, or apply it to the smaller values."""
        name, dtype = node.call.function_name, node.outputs[0].dtype
        given = map_leaves(ops.arguments_of(node.call), self._small)
        if name == "multiply":
            for x, y in itertools.permutations((given["x"], given["y"])):
                if number_of(y) == 1 and x.dtype == dtype:
                    return x
        if (power := self._power(node)) is not None:
            return power
        if name == "select" and step_of(node):
            # The gradient of a select spreads its condition as ones and zeros.
            given["condition"] = _as_condition(given["condition"])
            flag = number_of(given["condition"])
            if flag is not None and (taken := given["x" if flag else "y"]).dtype == dtype:
                self.keep(variables_in(given))
                return taken
        if set(variables_in(given)) != {self[x] for x in node.inputs}:
            step = step_of(node)
            if step and step.kind == "elementwise":
                return ops.from_checked_arguments(type(node.call), given).output_variable()
        return None

    def _power(self, node: Node) -> Any:
        """Turn `x ** 1` into `x`, and `x ** 2` into `square(x)`, whose sum can be a dot product."""
        found = map_leaves(made_by(node.outputs[0], catalogue.ops.Pow), self._small)
        exponent = number_of(found.get("y"))
        if exponent == 1:
            return found["x"]
        return catalogue.math.square(found["x"]) if exponent == 2 else None

    def _operand_gradients(self, node: Node) -> Sequence[Variable | None] | None:
        """Write `add_bp` as sums and `concat_bp` as slices, since those can join a region."""
        given = ops.arguments_of(node.call)
        grad = self[given["grad_output"]]
        if any(x.dtype != grad.dtype for x in (*node.inputs, *node.outputs) if x.dtype.kind == "f"):
            return None
        shapes: list[Any] = [output.shape for output in node.outputs]
        if node.call.function_name == "add_bp":
            if np.broadcast_shapes(*shapes) != grad.shape:
                return None
            shares = [_summed_to(grad, shape) for shape in shapes]
        elif (
            all(shapes) and type(given["axis"]) is int and given["axis"] in (-1, len(shapes[0]) - 1)
        ):
            ends = itertools.accumulate((shape[-1] for shape in shapes), initial=0)
            shares = [grad[..., start:stop] for start, stop in itertools.pairwise(ends)]
        else:
            return None
        self.keep(self[x] for x in node.inputs)
        return shares


def _as_condition(flags: Variable) -> Variable:
    """Return `c` if the flags are `select(c, 1, 0)`, and else the flags themselves."""
    node = flags.node
    if node and type(node.call) is catalogue.ops.Select and step_of(node):
        condition, x, y = tensors_of(node)
        if (number_of(x), number_of(y)) == (1, 0):
            return condition
    return flags


def _summed_to(grad: Any, shape: tuple[int, ...]) -> Any:
    padded = (1,) * (grad.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != grad.shape[axis])
    total = catalogue.math.reduce_sum(grad, axes, keepdims=True) if axes else grad
    return total if total.shape == shape else catalogue.base.reshape(total, shape)
