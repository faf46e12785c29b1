"""Decide whether a `fit` goes on from the last one, or starts afresh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ..errors import GraphError
from ..ir.program import Program
from ..ir.variable import Variable
from .optimizers import Optimizer, Updater
from .progress import Progress, progress_of
from .schedules import RampSchedule, Schedule, value_of


def description(optimizer: Optimizer, progress: Progress) -> dict[str, Any]:
    """Describe an optimizer as JSON, which is equal for equal optimizers, even in another process.

    Code cannot be compared, so a user's schedule is described by its values at three of the steps
    so far. An attribute that is not a plain setting is described by its type alone.
    """
    last_step, last_epoch = max(progress.iteration - 1, 0), max(progress.epoch - 1, 0)
    moments = [(0, 0), (last_step // 2, last_epoch // 2), (last_step, last_epoch)]

    def settings(owner: object) -> dict[str, Any]:
        has_schedules = isinstance(owner, (Updater, RampSchedule))
        fields = getattr(owner, "__dataclass_fields__", ()) if has_schedules else ()
        attributes = getattr(owner, "__dict__", {}).items()
        return {
            "class": type(owner).__name__,
            "settings": {name: setting(value, name in fields) for name, value in attributes},
        }

    def setting(value: Any, is_scheduled: bool = False) -> object:
        if isinstance(value, Optimizer):
            return settings(value)
        if type(value).__module__ == Schedule.__module__:
            table = getattr(value, "values", {})
            return settings(value) | {"table": [list(map(float, row)) for row in table.items()]}
        if isinstance(value, Schedule) or (is_scheduled and callable(value)):
            return [float(value_of(value, *moment)) for moment in moments]
        if isinstance(value, tuple):
            return list(map(setting, value))
        if isinstance(value, np.generic):
            value = value.item()
        is_plain = value is None or isinstance(value, (int, float, str))
        return value if is_plain else type(value).__name__

    return settings(optimizer)


def _is_same(optimizer: Optimizer | None, before: Progress) -> bool:
    """Whether `fit` was given no optimizer, or one that equals the last."""
    if optimizer is None or (optimizer is before.optimizer and not before.awaited):
        return True
    last = before.awaited or (before.optimizer and description(before.optimizer, before))
    return description(optimizer, before) == last


def starting_point(
    program: Program,
    losses: Sequence[Variable],
    optimizer: Optimizer | None,
    clip_norm: float | Literal["last"] | None,
    resume: bool | None,
) -> Progress:
    """The progress that a `fit` starts from. Another class cannot reuse an optimizer's state."""
    before = progress_of(program)
    last_class = before.awaited["class"] if before.awaited else type(before.optimizer).__name__
    if optimizer is None and before.awaited:
        raise GraphError(
            f"the graph was trained by {last_class}, with code of your own that its file "
            "could not hold; to go on, pass that optimizer to fit again"
        )
    chosen = before.optimizer if optimizer is None else optimizer
    if not isinstance(chosen, Optimizer):
        raise GraphError("fit needs an optimizer, such as ndops.optimizers.Adam()")
    is_kept = _is_same(optimizer, before)
    if clip_norm == "last":
        clip_norm = before.clip_norm if is_kept or resume else None
    elif clip_norm is not None:
        clip_norm = float(clip_norm)
    goes_on = is_kept or (resume and type(chosen).__name__ == last_class)
    if resume is False or not goes_on:
        before = Progress(masters=before.masters, earlier_epochs=before.all_epochs)
    elif set(losses) != set(program.losses):  # the best epochs are those of another loss
        before = before._replace(bests={}, is_in_callbacks=False)
    return before._replace(optimizer=chosen, awaited=None, clip_norm=clip_norm)
