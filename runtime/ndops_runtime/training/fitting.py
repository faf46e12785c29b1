"""The training loop, and moving weights between graphs."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import NamedTuple

import numpy as np

from ..core.program import Program, State
from ..core.variable import Variable, held_by
from ..errors import GraphError
from ..execution.plan import Plan
from ..execution.runner import Feeds, Runner, Values, filled, slopes
from ..transforms.pruning import needs
from ..values.arrays import conformed, frozen_copy
from ..values.types import Array
from .optimizers import Optimizer


class Progress(NamedTuple):
    """How far a graph's training has come. It travels with the graph."""

    optimizer: Optimizer | None = None
    iteration: int = 0
    epoch: int = 0
    states: Mapping[Variable, dict[str, Array]] = {}


def progress_of(program: Program) -> Progress:
    progress = program.state.progress
    return progress if isinstance(progress, Progress) else Progress()


def _set_progress(program: Program, progress: Progress) -> None:
    program.state = program.state._replace(progress=progress)


def _step_plan(program: Program, losses: Values, weights: Values) -> Plan:
    found = slopes(program, program.top, losses, weights)
    return Plan(program, [*losses, *filled(program, found, weights)], found.block)


class History(list[float]):
    """The mean loss of each epoch. `batch_losses` has the loss of each step."""

    def __init__(self) -> None:
        super().__init__()
        self.batch_losses: list[float] = []


def fit(
    program: Program,
    runner: Runner,
    batches: Iterable[Feeds],
    losses: Values,
    variables: Values,
    optimizer: Optimizer | None,
    epochs: int,
    progress: bool | None,
) -> History:
    optimizer = progress_of(program).optimizer if optimizer is None else optimizer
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
    involved = needs(losses).values
    weights = tuple(each for each in variables if each in involved)
    if not weights:
        raise GraphError("the loss depends on no float variable, so there is nothing to train")
    runner.plan(_step_plan, losses, weights)

    program.losses = losses
    before = progress_of(program)
    is_resumed = type(optimizer) is type(before.optimizer)
    _set_progress(
        program, before._replace(optimizer=optimizer) if is_resumed else Progress(optimizer)
    )
    history = History()
    bar = _Bar(sys.stderr.isatty() if progress is None else progress, epochs, batches)
    try:
        for epoch in range(1, epochs + 1):
            seen: list[float] = []
            for feeds in batches:
                values = runner.plan(_step_plan, losses, weights).run(runner.fed(feeds))
                seen.append(
                    sum(float(each.sum(dtype=np.float64)) for each in values[: len(losses)])
                )
                if not math.isfinite(seen[-1]):
                    raise GraphError(
                        f"the loss is {seen[-1]} at batch {len(seen)} of epoch {epoch}; "
                        "the variables are as they were before that batch"
                    )
                _step(program, optimizer, zip(weights, values[len(losses) :], strict=True))
                bar.show(epoch, seen)
            if not seen:
                raise GraphError(f"batches is empty in epoch {epoch}")
            history.append(sum(seen) / len(seen))
            history.batch_losses += seen
            now = progress_of(program)
            _set_progress(program, now._replace(epoch=now.epoch + 1))
            bar.show(epoch, seen, is_due=True)
    finally:
        bar.close()
    return history


def _step(
    program: Program, optimizer: Optimizer, gradients: Iterable[tuple[Variable, Array]]
) -> None:
    _, iteration, epoch, before = progress_of(program)
    states, values = dict(before), {}
    for weight, gradient in gradients:
        state = before.get(weight) or optimizer.initial_state(gradient)
        update, states[weight] = optimizer.step(gradient, state, iteration)
        values[weight] = np.asarray(program.state.arrays[weight] - update, weight.dtype)
        values[weight].flags.writeable = False
    progress = Progress(optimizer, iteration + 1, epoch, states)
    program.state = State(program.state.arrays | values, progress)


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


def copy_weights(program: Program, other: Program) -> None:
    values, mismatches = {}, []
    for weight in (value for value in program.named() if value.kind == "variable"):
        array = held_by(other.names[weight.name]) if weight.name in other.names else None
        if array is None:
            mismatches.append(f"{weight.name!r}: the other graph has no variable of that name")
            continue
        try:
            values[weight] = frozen_copy(
                conformed(array, weight.spec, repr(weight.name)), weight.name
            )
        except GraphError as error:
            mismatches.append(str(error))
    if mismatches:
        raise GraphError(
            "\n  ".join(["no weight was copied, since these do not match:", *mismatches])
        )
    with program.lock:
        program.state = program.state._replace(arrays=program.state.arrays | values)
