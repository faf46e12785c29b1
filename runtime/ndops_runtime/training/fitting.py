"""The training loop."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..core.program import Program
from ..core.stock import stock
from ..errors import GraphError
from ..execution.plan import Plan
from ..execution.runner import Feeds, Runner, Values
from ..transforms.pruning import needs
from ..values import dtypes
from . import steps
from .optimizers import Optimizer
from .progress_bar import Bar
from .settings import check_count, check_number
from .steps import NotFinite, StepPlan, progress_of

Progress = steps.Progress  # pickles of format 1 look for it here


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
        """The mean loss of the validation batches after each epoch."""


Callback: TypeAlias = Callable[["stock.Graph", History], object]
"""It is called after each epoch, and stops training by returning True."""


class Request(NamedTuple):
    batches: Iterable[Feeds]
    losses: Values
    optimizer: Optimizer | None
    epochs: int
    validation: Iterable[Feeds] | None
    clip_norm: float | Literal["last"] | None
    callbacks: Sequence[Callback]
    resume: bool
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
    involved, targets = needs(losses).values, {target for target, _ in program.updates}
    for variable in program.named():
        is_meant = variable.kind == "variable" and variable not in program.frozen | targets
        if is_meant and variable in involved and not dtypes.is_float(variable.dtype):
            warnings.warn(
                f"{variable!r} holds no floats, so it is not trained; "
                "give it a float value, or set its trainable to False",
                stacklevel=4,
            )


class Fitting:
    def __init__(self, program: Program, runner: Runner, request: Request) -> None:
        before = progress_of(program)
        optimizer = before.optimizer if request.optimizer is None else request.optimizer
        if not isinstance(optimizer, Optimizer):
            raise GraphError("fit needs an optimizer, such as ndops.optimizers.Adam()")
        _check(request)
        self._program, self._runner, self._request = program, runner, request
        is_resumed = request.resume and type(optimizer) is type(before.optimizer)
        first = before._replace(optimizer=optimizer) if is_resumed else Progress(optimizer)
        self._clip_norm = first.clip_norm if request.clip_norm == "last" else request.clip_norm
        self._first: Progress | None = first._replace(clip_norm=self._clip_norm)
        """What the first step starts from. Until that step is whole, the graph keeps its own."""
        _warn_of_integers(program, request.losses)
        self._weights = self._trainable()
        if not self._plan().weights and not program.updates:
            raise GraphError(
                "the loss depends on no trainable variable, so there is nothing to train"
            )

    def _trainable(self) -> Values:
        return tuple(variable for variable in self._program.named() if variable.trainable)

    def _plan(self) -> StepPlan:
        request = self._request.losses, self._weights, self._program.updates
        return self._runner.plan(StepPlan, *request)

    def run(self) -> History:
        request = self._request
        history = History(request.epochs)
        validated: list[float] = []
        history.validation_losses = validated
        with Bar(request.progress, request.epochs, request.batches) as bar:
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
                    bar.show(epoch, losses, validated)
                history.append(_mean(losses, "batches", epoch))
                history.batch_losses += losses
                self._count_epoch()
                if request.validation is not None:
                    found = list(map(self._loss, request.validation))
                    validated.append(_mean(found, "validation", epoch))
                bar.show(epoch, losses, validated, is_due=True)
                answers = [callback(self._program.graph, history) for callback in request.callbacks]
                if any(answer is True or answer is np.True_ for answer in answers):
                    break
        return history

    def _step(self, feeds: Feeds) -> float:
        program, plan, count = self._program, self._plan(), len(self._request.losses)
        results = plan.run(self._runner.fed(feeds), training=True)
        loss, middle = steps.total(results[:count]), count + len(plan.weights)
        if not math.isfinite(loss):
            raise NotFinite(f"the loss is {loss}")
        with np.errstate(over="ignore", invalid="ignore"):  # whatever is not finite is refused
            found = steps.checked_gradients(plan.weights, results[count:middle], self._clip_norm)
            gradients = dict(zip(plan.weights, found, strict=True))
            updates = list(zip(plan.targets, results[middle:], strict=True))
            with program.lock:
                progress = self._first or progress_of(program)
                program.state = steps.stepped(program.state, progress, gradients, updates)
                program.losses, self._first = self._request.losses, None
        return loss

    def _count_epoch(self) -> None:
        with self._program.lock:
            progress = progress_of(self._program)
            counted = progress._replace(epoch=progress.epoch + 1)
            self._program.state = self._program.state._replace(progress=counted)

    def _loss(self, feeds: Feeds) -> float:
        plan = self._runner.plan(Plan, self._request.losses)
        return steps.total(plan.run(self._runner.fed(feeds)))


def _mean(losses: Sequence[float], name: str, epoch: int) -> float:
    if not losses:
        raise GraphError(f"{name} is empty in epoch {epoch}")
    return sum(losses) / len(losses)
