"""Compute the loss of many batches, as if they were one batch.

The mean of the batches' losses would depend on how the data are split. So a loss is taken apart
into "totals", which are the single numbers that it reduces tensors to, and the arithmetic on those.
Each total is combined over the batches, and the arithmetic is done once. For `sqrt(errors.sum() /
mask.sum())`, both sums run over all the data.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Mapping, Sequence, Sized

import numpy as np

from ..errors import GraphError, OpError
from ..execution.plan import Plan
from ..execution.runner import Feeds, Runner, Values
from ..formulas.expansion import expand_definition
from ..ir.list_gradient_ops import is_list
from ..ir.nodes import Node, in_order
from ..ir.program import Program
from ..ir.variable import Variable, map_leaves
from ..ops import eager_execution
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..optimizing.rewritable_nodes import is_plain
from ..transforms.pruning import needs
from ..values import dtypes
from ..values.types import Array
from .progress import progress_of
from .steps import total

Fed = Mapping[Variable, Array]
_Numbers = Mapping[Variable, float]

_FIRST_DRAW = 2**62
"""Random nodes draw from this run number on, so all evaluations agree and differ from training."""


def loss_of_all(runner: Runner, losses: Values, batches: Iterable[Feeds], arrays: Fed) -> float:
    """The loss with these weights, and with `g.training` False."""
    is_single = isinstance(batches, Sized) and len(batches) == 1
    plan = runner.plan(_TotalsPlan, losses)
    return plan.loss(map(runner.check_feeds, batches), arrays, may_be_several=not is_single)


def _is_arithmetic(node: Node) -> bool:
    return is_plain(node) and all(value.spec.size == 1 for value in (*node.inputs, *node.outputs))


def _op_class_of(value: Variable) -> type | None:
    return type(value.node.call) if value.node and is_plain(value.node) else None


def _expand_loss(loss: Variable) -> Variable:
    """Expand a catalogue loss into its definition, which shows what its mean is divided by."""
    node = loss.node
    if node is None or not is_plain(node) or loss.spec.size != 1 or len(node.outputs) != 1:
        return loss
    arguments = ops.arguments_of(node.call)
    has_ranks = all(value.ndim is not None for value in node.inputs)
    is_weighted = {"reduction", "weights"} <= arguments.keys()
    return (
        expand_definition(node.call)[0]
        if is_weighted and has_ranks and node.call.descriptor.definition
        else loss
    )


class _TotalsPlan(Plan):
    """Gives the losses, their totals, and the number of terms in each total that is a mean."""

    def __init__(self, program: Program, losses: Values) -> None:
        self._losses, block = losses, program.top.scratch()
        self._expanded = functools.cache(_expand_loss)

        def sources(value: Variable) -> Sequence[Variable]:
            if self._expanded(value) is not value:
                return [self._expanded(value)]
            return value.node.inputs if value.node and _is_arithmetic(value.node) else ()

        with program.inside(block), program.hiding():
            values = in_order(losses, sources)
            self.following = list(filter(sources, values))
            self.totals = [value for value in values if not sources(value)]
            # A reduction of a tensor whose size is free runs over the batch.
            sums = catalogue.ops.ReduceSum, catalogue.ops.Size
            over_batch = {
                value: terms
                for value in self.totals
                if value.node and _op_class_of(value) in (*sums, catalogue.ops.ReduceMean)
                if (terms := value.node.inputs[0]).spec.size is None
            }
            self.is_sum = {value: _op_class_of(value) in sums for value in over_batch}
            """Whether each total adds up over batches.

            `_find_sums` fills in those that are missing.
            """
            self._counts = {
                value: catalogue.base.size(terms)
                for value, terms in over_batch.items()
                if not self.is_sum[value]
            }
        fed = (value for value in needs(losses).values if value.kind == "placeholder")
        self.batch_axes = {
            value: 0 if value.shape is None else value.shape.index(None)
            for value in sorted(fed, key=lambda value: value.serial)
            if not is_list(value) and (value.shape is None or None in value.shape)
        }
        """The first free axis of each input that has one."""
        self._outputs = [*losses, *self.totals, *self._counts.values()]
        super().__init__(program, self._outputs, block)

    def _measure(self, fed: Fed, arrays: Fed, draw: int) -> _Numbers:
        results = self.run(fed, arrays=arrays, draw=draw)
        return {value: total([one]) for value, one in zip(self._outputs, results, strict=True)}

    def loss(self, batches: Iterable[Fed], arrays: Fed, may_be_several: bool) -> float:
        measured: list[tuple[_Numbers, int]] = []
        for draw, fed in enumerate(batches, _FIRST_DRAW):
            numbers = self._measure(fed, arrays, draw)
            axes = {
                value: axis for value, axis in self.batch_axes.items() if np.ndim(fed[value]) > axis
            }
            length = next((np.shape(fed[value])[axis] for value, axis in axes.items()), 0)
            measured.append((numbers, length))
            if may_be_several:
                self._find_sums(fed, axes, arrays, numbers)
        if not measured:
            epoch = progress_of(self._losses[0].program).epoch
            raise GraphError(f"validation is empty in epoch {epoch}")
        # Inputs of fixed sizes have no length, and could never be one batch.
        if len(measured) == 1 or not any(length for _, length in measured):
            losses = [sum(numbers[loss] for loss in self._losses) for numbers, _ in measured]
            return sum(losses) / len(losses)
        return self._loss_from_totals(
            {value: self._combine_batches(value, measured) for value in self.totals}
        )

    def _find_sums(
        self, fed: Fed, axes: Mapping[Variable, int], arrays: Fed, numbers: _Numbers
    ) -> None:
        """Find the totals that are sums over the batch: they double if the batch is fed twice."""
        unknown = [
            value
            for value in self.totals
            if value not in self.is_sum and value.node and 0 < abs(numbers[value]) < math.inf
        ]
        if not unknown or not axes:
            return
        twice = {value: np.concatenate([fed[value]] * 2, axis) for value, axis in axes.items()}
        try:
            doubled = self._measure({**fed, **twice}, arrays, _FIRST_DRAW)
        except OpError:  # those axes are not the batch's, so nothing doubles
            doubled = numbers
        self.is_sum |= {value: doubled[value] / numbers[value] > 1.5 for value in unknown}

    def _combine_batches(self, value: Variable, measured: Sequence[tuple[_Numbers, int]]) -> float:
        """Combine a total over the batches. `measured` has each batch's numbers and length."""
        count = self._counts.get(value)  # of the terms of a mean; others weigh by the length
        terms = [length if count is None else batch[count] for batch, length in measured]
        numbers = [batch[value] for (batch, _), size in zip(measured, terms, strict=True) if size]
        numbers = numbers or [math.nan]  # every batch was empty
        if self.is_sum.get(value):
            return sum(numbers)
        if _op_class_of(value) in (catalogue.ops.ReduceMax, catalogue.ops.ReduceMin):
            return float(
                (np.max if _op_class_of(value) is catalogue.ops.ReduceMax else np.min)(numbers)
            )
        if len(set(numbers)) == 1:
            return numbers[0]
        return float(np.average(numbers, weights=[size for size in terms if size]))

    def _loss_from_totals(self, totals: _Numbers) -> float:
        """Do the arithmetic that follows the totals, in float64, since the sums may be large."""
        known: dict[Variable, Array] = {}
        for value, number in totals.items():
            rank = (value.ndim or 0) if value.spec.size == 1 else 0
            dtype = dtypes.FLOAT64 if dtypes.is_float(value.dtype) else value.dtype
            known[value] = np.full((1,) * rank, number, dtype)
        for value in self.following:
            if self._expanded(value) is not value:
                known[value] = known[self._expanded(value)]
            elif value.node is not None:
                call = value.node.call
                results = eager_execution.execute(
                    call.replace(**map_leaves(ops.arguments_of(call), known.__getitem__))
                )
                known.update(zip(value.node.outputs, results, strict=True))
        return total([known[loss] for loss in self._losses])
