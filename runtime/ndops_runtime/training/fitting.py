"""The training loop."""

from __future__ import annotations

import abc
import contextlib
import contextvars
import copy
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Literal, NamedTuple, TypeAlias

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
from . import steps
from .evaluation import loss_of_all
from .optimizers import Optimizer
from .progress import Progress, change_progress, progress_of
from .progress_bar import Bar
from .resuming import starting_point
from .setting_checks import check_count, check_number
from .steps import NotFinite, StepPlan

_SAMPLED = 16
"""A stream of batches cannot be read again, so this many are kept to judge an epoch by."""


@public("ndops.callbacks")
class History(list[float]):
    """The mean loss of each epoch."""

    validation_losses: Sequence[float] = ()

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


class Request(NamedTuple):
    batches: Iterable[Feeds]
    losses: Values
    optimizer: Optimizer | None
    epochs: int
    validation: Iterable[Feeds] | None
    clip_norm: float | Literal["last"] | None
    callbacks: Sequence[Callback]
    resume: bool | None
    progress: bool | None


def _check(request: Request) -> None:
    check_count("fit", "epochs", request.epochs)
    for name, batches in (("batches", request.batches), ("validation", request.validation)):
        is_iterable = isinstance(batches, Iterable) or hasattr(batches, "__getitem__")
        if isinstance(batches, Mapping) or not (is_iterable or batches is None):
            raise GraphError(f"{name} must be a list of feed dicts; put a single one in a list")
        if isinstance(batches, Iterator) and request.epochs > 1:
            raise GraphError(
                f"{name} can be read only once, which is too few for several epochs; pass a list"
            )
        if isinstance(batches, Sized) and not len(batches):
            raise GraphError(f"{name} is empty")
    if request.clip_norm not in (None, "last"):
        check_number("fit", "clip_norm", request.clip_norm)
        if not request.clip_norm:
            raise GraphError("fit: clip_norm must be above 0; None turns clipping off")
    if not isinstance(request.callbacks, Sequence) or not all(map(callable, request.callbacks)):
        raise GraphError("callbacks must be a list of functions of the graph and the history")


def _warn_of_integers(program: Program, losses: Values) -> None:
    involved = needs(losses).values - program.frozen - program.updated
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

    def __init__(self, program: Program, runner: Runner, request: Request) -> None:
        self._program, self._runner, self._request = program, runner, request
        _check(request)
        self._first: Progress | None = self._starting_point()
        """The progress for the first step.

        The graph keeps its own until that step has succeeded.
        """
        _warn_of_integers(program, request.losses)
        self._weights = self._trainable()
        if not self._plan().weights and not program.updates:
            raise GraphError(
                "the loss depends on no trainable variable, so there is nothing to train"
            )
        self._sample: list[Feeds] = []
        self.judging = self._judging_batches()
        """The batches whose loss tells which weights are better."""
        self._judged: tuple[object, float] = None, math.nan
        self.lowest: dict[Watcher, float] = {}
        """For each callback that keeps the best epoch, the lowest loss so far."""
        self.endings: dict[object, Callable[[], None]] = {}
        """The function that each callback wants called once training has ended."""

    def _starting_point(self) -> Progress:
        request = self._request
        first = starting_point(progress_of(self._program), request.optimizer, request.resume)
        if request.clip_norm != "last":
            first = first._replace(clip_norm=request.clip_norm and float(request.clip_norm))
        is_same_loss = set(request.losses) == set(self._program.losses)
        return first if is_same_loss else first._replace(bests={}, is_in_callbacks=False)

    def _judging_batches(self) -> Iterable[Feeds]:
        batches, validation = self._request.batches, self._request.validation
        if validation is None:
            return batches if isinstance(batches, Sequence) else self._sample
        is_read_again = self._request.callbacks and isinstance(validation, Iterator)
        return list(validation) if is_read_again else validation

    def _trainable(self) -> Values:
        return tuple(variable for variable in self._program.named() if variable.trainable)

    def _plan(self) -> StepPlan:
        return self._runner.plan(
            StepPlan, self._request.losses, self._weights, self._program.updates
        )

    def run(self) -> History:
        token = _CURRENT.set(self)
        try:
            history = self._epochs()
            for ending in self.endings.values():
                ending()
        finally:
            _CURRENT.reset(token)
        change_progress(self._program, bests={})
        return history

    def _epochs(self) -> History:
        request, program = self._request, self._program
        history = History(request.epochs)
        validated: list[float] = []
        history.validation_losses = validated
        self._show_last_epoch_to_watchers()
        with contextlib.closing(Bar(request.progress, request.epochs, request.batches)) as bar:
            for epoch in range(1, request.epochs + 1):
                self._weights = self._trainable()  # a callback may have frozen some
                losses: list[float] = []
                for feeds in request.batches:
                    try:
                        losses.append(self._step(feeds))
                    except NotFinite as error:
                        raise GraphError(
                            f"{error} at batch {len(losses) + 1} of epoch {epoch}; "
                            "the variables are as they were before that batch"
                        ) from None
                    is_sampled = request.callbacks and epoch == 1 and len(losses) <= _SAMPLED
                    if is_sampled and self.judging is self._sample:
                        fed = self._runner.check_feeds(feeds)  # a loader may reuse its buffers
                        self._sample.append({key: copy.copy(fed[key]) for key in fed})
                    bar.show(epoch, losses, validated)
                if not losses:
                    raise GraphError(f"batches is empty in epoch {epoch}")
                history.append(sum(losses) / len(losses))
                history.batch_losses += losses
                change_progress(program, epoch=progress_of(program).epoch + 1, is_in_callbacks=True)
                if request.validation is not None:
                    validated.append(self.loss())
                bar.show(epoch, losses, validated, is_due=True)
                answers = [callback(program.graph, history) for callback in request.callbacks]
                change_progress(program, is_in_callbacks=False)
                if any(answer is True or answer is np.True_ for answer in answers):
                    break
        return history

    def _show_last_epoch_to_watchers(self) -> None:
        """Show the last epoch to the callbacks that missed it.

        If a callback saved the graph, the callbacks after it had not yet seen that epoch.
        """
        assert self._first is not None
        if self._first.is_in_callbacks and self.judging is not self._sample:
            for callback in self._request.callbacks:
                if isinstance(callback, Watcher):
                    callback.watch(self._program.graph)
            self._first = self._starting_point()
        self._first = self._first._replace(is_in_callbacks=False)

    def _step(self, feeds: Feeds) -> float:
        program, plan, count = self._program, self._plan(), len(self._request.losses)
        results = plan.run(self._runner.check_feeds(feeds), training=True)
        loss, middle = steps.total(results[:count]), count + len(plan.weights)
        if not math.isfinite(loss):
            raise NotFinite(f"the loss is {loss}")
        clip_norm = (self._first or progress_of(program)).clip_norm
        with np.errstate(over="ignore", invalid="ignore"):  # whatever is not finite is refused
            found = steps.checked_gradients(plan.weights, results[count:middle], clip_norm)
            gradients = dict(zip(plan.weights, found, strict=True))
            updates = list(zip(plan.targets, results[middle:], strict=True))
            with program.lock:
                progress = self._first or progress_of(program)
                program.state = steps.state_after_step(program.state, progress, gradients, updates)
                program.losses, self._first = self._request.losses, None
        return loss

    def loss(self, others: Mapping[Variable, Array] | None = None) -> float:
        """The loss on the judging batches: of the graph as it is, or with other weights.

        An epoch's own mean cannot tell how good its weights are, since each of its losses was
        taken before a step.
        """
        arrays = self._program.state.arrays
        if others is None and self._judged[0] is arrays:
            return self._judged[1]
        loss = loss_of_all(
            self._runner, self._request.losses, self.judging, {**arrays, **(others or {})}
        )
        if loss is None:
            raise GraphError(f"validation is empty in epoch {progress_of(self._program).epoch}")
        if others is None:
            self._judged = arrays, loss
        return loss


_CURRENT = contextvars.ContextVar[Fitting]("fitting")


def current_fit() -> Fitting:
    """The fit whose callbacks are being called."""
    fitting = _CURRENT.get(None)
    if fitting is None:
        raise GraphError("a callback works only within fit; pass it in callbacks")
    return fitting
