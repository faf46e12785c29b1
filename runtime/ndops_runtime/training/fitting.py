"""The training loop."""

from __future__ import annotations

import abc
import contextlib
import contextvars
import copy
import functools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Literal, TypeAlias

import numpy as np

from ..errors import GraphError
from ..execution.runner import Feeds, Runner, Values
from ..ir.program import Program
from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..public_paths import public
from ..transforms.pruning import needs
from ..values import dtypes
from ..values.types import Array
from .evaluation import loss_of_all
from .optimizers import Optimizer
from .progress import Progress, change_progress, progress_of
from .progress_bar import Bar
from .resuming import starting_point
from .setting_checks import check_count, check_number
from .steps import NotFinite, StepPlan, state_after_step

_SAMPLED = 16
"""A stream of batches cannot be read again, so this many are kept to judge an epoch by."""


@public("ndops.callbacks")
class History(list[float]):
    """The mean loss of each epoch."""

    validation_losses: Sequence[float] = ()  # for pickles that lack it

    def __init__(self, epochs: int = 0) -> None:
        super().__init__()
        self.epochs = epochs
        """How many were asked for."""
        self.batch_losses: list[float] = []
        """The loss of each step."""
        self.validation_losses = []
        """The loss of all the validation data after each epoch."""


Callback: TypeAlias = Callable[["catalogue.Graph", History], object]
"""It is called after each epoch, and stops training by returning True."""


class Watcher(abc.ABC):
    """A callback that keeps the best epoch."""

    @abc.abstractmethod
    def watch(self, graph: catalogue.Graph) -> None:
        """Keep the graph if it is the best so far. A second call for one epoch does nothing."""


def check_arguments(
    batches: object, epochs: int, validation: object, clip_norm: object, callbacks: object
) -> None:
    """Refuse bad arguments of `fit`. This comes first, since building the gradients takes long."""
    check_count("fit", "epochs", epochs)
    _check_batches("batches", batches, epochs)
    if validation is not None:
        _check_batches("validation", validation, epochs)
    if clip_norm not in (None, "last"):
        check_number("fit", "clip_norm", clip_norm)
        if not clip_norm:
            raise GraphError("fit: clip_norm must be above 0; None turns clipping off")
    if not isinstance(callbacks, Sequence) or not all(map(callable, callbacks)):
        raise GraphError("callbacks must be a list of functions of the graph and the history")


def _check_batches(name: str, batches: object, epochs: int) -> None:
    is_iterable = isinstance(batches, Iterable) or hasattr(batches, "__getitem__")
    if isinstance(batches, Mapping) or not is_iterable:
        raise GraphError(f"{name} must be a list of feed dicts; put a single one in a list")
    if isinstance(batches, Iterator) and epochs > 1:
        raise GraphError(
            f"{name} can be read only once, which is too few for several epochs; pass a list"
        )
    if isinstance(batches, Sized) and not len(batches):
        raise GraphError(f"{name} is empty")


def _warn_of_integers(program: Program, losses: Values) -> None:
    involved = needs(losses).values - program.frozen.keys() - program.updated
    for variable in program.named():
        is_meant = variable.kind == "variable" and variable in involved
        if is_meant and not dtypes.is_float(variable.dtype):
            warnings.warn(
                f"{variable!r} holds no floats, so it is not trained; "
                "give it a float value, or set its trainable to False",
                stacklevel=4,
            )


class Fitting:
    """One call of `fit`. Callbacks find it through `current_fit`."""

    def __init__(
        self,
        program: Program,
        runner: Runner,
        losses: Values,
        optimizer: Optimizer | None,
        clip_norm: float | Literal["last"] | None,
        resume: bool | None,
    ) -> None:
        self._program, self._runner, self._losses = program, runner, losses
        self._starting_point = functools.partial(
            starting_point, program, losses, optimizer, clip_norm, resume
        )
        self._first: Progress | None = self._starting_point()
        """The progress for the first step. The graph keeps its own until that has succeeded."""
        _warn_of_integers(program, losses)
        if not self._plan(self._trainable()).weights and not program.updates:
            raise GraphError(
                "the loss depends on no trainable variable, so there is nothing to train"
            )
        self._sample: list[Feeds] = []
        self.judging: Iterable[Feeds] = self._sample
        """The batches whose loss tells which weights are better."""
        self._judged: tuple[object, float] = None, math.nan
        self.lowest: dict[Watcher, float] = {}
        """For each callback that keeps the best epoch, the lowest loss so far."""
        self.endings: dict[object, Callable[[], None]] = {}
        """The function that each callback wants called once training has ended."""

    def _trainable(self) -> Values:
        return tuple(variable for variable in self._program.named() if variable.trainable)

    def _plan(self, weights: Values) -> StepPlan:
        return self._runner.plan(StepPlan, self._losses, weights, self._program.updates)

    def run(
        self,
        batches: Iterable[Feeds],
        epochs: int,
        validation: Iterable[Feeds] | None,
        callbacks: Sequence[Callback],
        progress: bool | None,
    ) -> History:
        if validation is not None:
            is_read_again = callbacks and isinstance(validation, Iterator)
            self.judging = list(validation) if is_read_again else validation
        elif isinstance(batches, Sequence):
            self.judging = batches
        token = _CURRENT.set(self)
        try:
            self._show_last_epoch_to_watchers(callbacks)
            history = self._epochs(batches, epochs, validation is not None, callbacks, progress)
            for ending in self.endings.values():
                ending()
        finally:
            _CURRENT.reset(token)
        change_progress(self._program, bests={})
        return history

    def _epochs(
        self,
        batches: Iterable[Feeds],
        epochs: int,
        validates: bool,
        callbacks: Sequence[Callback],
        progress: bool | None,
    ) -> History:
        history = History(epochs)
        validated: list[float] = []
        history.validation_losses = validated
        with contextlib.closing(Bar(progress, epochs, batches, validated)) as bar:
            for epoch in range(1, epochs + 1):
                losses = self._epoch(epoch, batches, bar, has_callbacks=bool(callbacks))
                history.append(sum(losses) / len(losses))
                history.batch_losses += losses
                if validates:
                    validated.append(self.loss())
                bar.show(epoch, losses, is_due=True)
                answers = [callback(self._program.graph, history) for callback in callbacks]
                change_progress(self._program, is_in_callbacks=False)
                if any(answer is True or answer is np.True_ for answer in answers):
                    break
        return history

    def _show_last_epoch_to_watchers(self, callbacks: Sequence[Callback]) -> None:
        """Show the last epoch to the callbacks that missed it.

        If a callback saved the graph, the callbacks after it had not yet seen that epoch.
        """
        if self._first and self._first.is_in_callbacks:
            for callback in callbacks:
                if isinstance(callback, Watcher) and self.judging is not self._sample:
                    callback.watch(self._program.graph)
            self._first = self._starting_point()._replace(is_in_callbacks=False)

    def _epoch(
        self, epoch: int, batches: Iterable[Feeds], bar: Bar, has_callbacks: bool
    ) -> list[float]:
        """Take a step for each batch, and return their losses."""
        weights = self._trainable()  # a callback may have frozen some
        is_sampled = has_callbacks and epoch == 1 and self.judging is self._sample
        losses: list[float] = []
        for number, fed in enumerate(map(self._runner.check_feeds, batches), 1):
            try:
                losses.append(self._step(self._plan(weights), fed))
            except NotFinite as error:
                raise GraphError(
                    f"{error} at batch {number} of epoch {epoch}; "
                    "the variables are as they were before that batch"
                ) from None
            if is_sampled and number <= _SAMPLED:  # a copy, since a loader may reuse its buffers
                self._sample.append({key: copy.copy(fed[key]) for key in fed})
            bar.show(epoch, losses)
        if not losses:
            raise GraphError(f"batches is empty in epoch {epoch}")
        finished = progress_of(self._program).epoch + 1
        change_progress(self._program, epoch=finished, is_in_callbacks=True)
        return losses

    def _step(self, plan: StepPlan, fed: Mapping[Variable, Array]) -> float:
        program = self._program
        loss, gradients, updates = plan.results(fed)
        # Whatever is not finite is refused, so NumPy need not warn of it.
        with np.errstate(over="ignore", invalid="ignore"), program.lock:
            progress = self._first or progress_of(program)
            program.state = state_after_step(program.state, progress, gradients, updates)
            program.losses, self._first = self._losses, None
        return loss

    def loss(self) -> float:
        """The graph's loss on the judging batches.

        An epoch's own mean cannot tell how good its weights are, since each of its losses was
        taken before a step.
        """
        arrays = self._program.state.arrays
        if self._judged[0] is not arrays:
            self._judged = arrays, self.loss_with(arrays)
        return self._judged[1]

    def loss_with(self, weights: Mapping[Variable, Array]) -> float:
        """The loss on the judging batches, with these values in place of the graph's."""
        arrays = {**self._program.state.arrays, **weights}
        return loss_of_all(self._runner, self._losses, self.judging, arrays)


_CURRENT = contextvars.ContextVar[Fitting]("fitting")


def current_fit() -> Fitting:
    """The fit whose callbacks are being called."""
    fitting = _CURRENT.get(None)
    if fitting is None:
        raise GraphError("a callback works only within fit; pass it in callbacks")
    return fitting
