"""How far a graph's training has come. It travels with the graph, in copies and in files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..ir.program import Program, State
from ..ir.variable import Variable
from ..values.arrays import read_only
from ..values.types import Array
from .optimizers import Optimizer


class Progress(NamedTuple):
    optimizer: Optimizer | None = None
    iteration: int = 0
    epoch: int = 0
    """Like `iteration`, it counts from the optimizer's start."""
    states: Mapping[Variable, dict[str, Array]] = {}
    clip_norm: float | None = None
    masters: Mapping[Variable, Array] = {}
    """A float32 copy of each 16-bit weight, in which small steps can add up."""
    earlier_epochs: int = 0
    """The number of epochs that earlier optimizers trained."""
    awaited: dict[str, Any] | None = None
    """Describes a user's optimizer that a file could not hold. `fit` must be given it again."""
    bests: Mapping[float, State] = {}
    """During a fit: the state at the best epoch, for each `min_delta` of an `EarlyStopping`."""
    is_in_callbacks: bool = False
    """Whether an epoch is over, and some callbacks may not have seen it yet."""

    @property
    def all_epochs(self) -> int:
        return self.earlier_epochs + self.epoch


def progress_of(program: Program) -> Progress:
    return progress_in(program.state)


def progress_in(state: State) -> Progress:
    return state.progress if isinstance(state.progress, Progress) else Progress()


def change_progress(program: Program, **changes: Any) -> None:
    with program.lock:
        program.state = program.state._replace(progress=progress_of(program)._replace(**changes))


def as_lists(progress: Progress, arrays: Mapping[Variable, Array]) -> dict[str, Any]:
    """The progress as plain data for storing, with lists of pairs in place of dicts.

    A best epoch stores only the weights that differ from the current `arrays`.
    """

    def listed(best: State) -> tuple[object, ...]:
        changed = [
            (key, array) for key, array in best.arrays.items() if array is not arrays.get(key)
        ]
        return changed, as_lists(progress_in(best), arrays)

    return progress._asdict() | {
        "states": list(progress.states.items()),
        "masters": list(progress.masters.items()),
        "bests": [(min_delta, *listed(best)) for min_delta, best in progress.bests.items()],
    }


def from_lists(fields: Mapping[str, Any], arrays: dict[Variable, Array]) -> Progress:
    bests = {
        min_delta: State(
            arrays | {key: read_only(array) for key, array in changed}, from_lists(progress, arrays)
        )
        for min_delta, changed, progress in fields["bests"]
    }
    return Progress(**fields)._replace(
        states=dict(fields["states"]), masters=dict(fields["masters"]), bests=bests
    )
