"""The training loop, and moving weights between graphs."""

from __future__ import annotations

import math
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.variable import Variable, ancestors
from ..errors import GraphError
from ..values.arrays import conformed, frozen_copy
from ..values.types import Array

if TYPE_CHECKING:
    from ..graph.graph import Feeds, Graph, Refs
    from .optimizers import Optimizer


class Progress(NamedTuple):
    """How far a graph's training has come. It travels with the graph."""

    optimizer: Optimizer | None = None
    iteration: int = 0
    epoch: int = 0
    states: Mapping[Variable, dict[str, Array]] = {}


class History(list[float]):
    """The mean loss of each epoch. `batch_losses` has the loss of each step."""

    def __init__(self) -> None:
        super().__init__()
        self.batch_losses: list[float] = []


def fit(
    graph: Graph,
    batches: Iterable[Feeds],
    loss: Refs | None,
    optimizer: Optimizer | None,
    epochs: int,
    progress: bool | None,
) -> History:
    from .optimizers import Optimizer

    optimizer = graph._training.optimizer if optimizer is None else optimizer
    if not isinstance(optimizer, Optimizer):
        raise GraphError("fit needs an optimizer, such as ndops.optimizers.Adam()")
    if not isinstance(epochs, int) or epochs < 1:
        raise GraphError(f"epochs must be a positive integer, not {epochs!r}")
    if isinstance(batches, Mapping):
        raise GraphError("batches must be a list of feed dicts; put a single one in a list")
    if isinstance(batches, Iterator) and epochs > 1:
        raise GraphError(
            "batches can be read only once, which is too few for several epochs; pass a list"
        )
    losses, variables = graph._gradient_request(loss, None)
    involved = set(ancestors(losses))
    weights = tuple(each for each in variables if each in involved)
    if not weights:
        raise GraphError("the loss depends on no float variable, so there is nothing to train")
    wanted = (*losses, *graph._hidden_gradients(losses, weights))

    if "fit_warning" in graph._kept:
        warnings.warn(graph._kept["fit_warning"], stacklevel=3)
    graph._losses = losses
    is_resumed = type(optimizer) is type(graph._training.optimizer)
    graph._training = (
        graph._training._replace(optimizer=optimizer) if is_resumed else Progress(optimizer)
    )
    history = History()
    bar = _Bar(sys.stderr.isatty() if progress is None else progress, epochs, batches)
    try:
        for epoch in range(1, epochs + 1):
            seen: list[float] = []
            for feeds in batches:
                values = graph._compute(feeds, wanted)
                seen.append(
                    sum(float(each.sum(dtype=np.float64)) for each in values[: len(losses)])
                )
                if not math.isfinite(seen[-1]):
                    raise GraphError(
                        f"the loss is {seen[-1]} at batch {len(seen)} of epoch {epoch}; "
                        "the variables are as they were before that batch"
                    )
                _step(graph, optimizer, zip(weights, values[len(losses) :], strict=True))
                bar.show(epoch, seen)
            if not seen:
                raise GraphError(f"batches is empty in epoch {epoch}")
            history.append(sum(seen) / len(seen))
            history.batch_losses += seen
            graph._training = graph._training._replace(epoch=graph._training.epoch + 1)
            bar.show(epoch, seen, is_due=True)
    finally:
        bar.close()
    return history


def _step(graph: Graph, optimizer: Optimizer, gradients: Iterable[tuple[Variable, Array]]) -> None:
    _, iteration, epoch, before = graph._training
    states, values = dict(before), {}
    for weight, gradient in gradients:
        state = before.get(weight) or optimizer.initial_state(gradient)
        update, states[weight] = optimizer.step(gradient, state, iteration)
        values[weight] = np.asarray(weight._value - update, weight.dtype)
    for weight, value in values.items():  # last, so that an interrupt leaves no half step
        value.flags.writeable = False
        weight._value = value
    graph._training = Progress(optimizer, iteration + 1, epoch, states)


class _Bar:
    def __init__(self, is_shown: bool, epochs: int, batches: object) -> None:
        self._is_shown, self._epochs = is_shown, epochs
        self._length = len(batches) if isinstance(batches, Sized) else 0
        self._next_time = 0.0

    def show(self, epoch: int, losses: list[float], is_due: bool = False) -> None:
        if self._is_shown and (is_due or time.monotonic() > self._next_time):
            self._next_time = time.monotonic() + 0.1
            done = epoch - 1 + (1 if is_due else len(losses) / self._length if self._length else 0)
            filled = "#" * round(30 * done / self._epochs)
            line = f"\repoch {epoch}/{self._epochs} [{filled:30}] loss "
            line += f"{sum(losses) / len(losses):<10.4g}"
            print(line, end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._next_time:
            print(file=sys.stderr)


def copy_weights(graph: Graph, other: Graph) -> None:
    values, mismatches = {}, []
    for weight in graph.variables:
        source = other._named.get(weight.name)
        if source is None or source._value is None:
            mismatches.append(f"{weight.name!r}: the other graph has no variable of that name")
            continue
        try:
            values[weight] = frozen_copy(
                conformed(source._value, weight.spec, repr(weight.name)), weight.name
            )
        except GraphError as error:
            mismatches.append(str(error))
    if mismatches:
        raise GraphError(
            "\n  ".join(["no weight was copied, since these do not match:", *mismatches])
        )
    for weight, value in values.items():
        weight._value = value
