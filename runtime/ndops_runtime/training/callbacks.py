"""What `fit` can call after each epoch."""

from __future__ import annotations

import math
import os
import re
import warnings
from pathlib import Path
from typing import Literal

from ..errors import GraphError, OpError
from ..execution.runner import Runner
from ..ir.program import Program, State
from ..ops.catalogue import catalogue
from ..public_paths import public
from .evaluation import loss_of_all
from .fitting import History, Watcher, current_fit
from .progress import change_progress, progress_in, progress_of
from .setting_checks import check_count, check_number
from .weights import weights_by_name


@public("ndops.callbacks")
class EarlyStopping(Watcher):
    """Stops once `patience` epochs have not lowered the loss by more than `min_delta`.

    It watches the validation loss, if there is one. With `restore_best`, the graph ends with
    the weights and the optimizer state of the best epoch. Each `fit` starts the count anew,
    unless it goes on with one that was interrupted.
    """

    def __init__(
        self, patience: int = 3, *, min_delta: float = 0, restore_best: bool = True
    ) -> None:
        check_count("EarlyStopping", "patience", patience)
        check_number("EarlyStopping", "min_delta", min_delta)
        self.patience, self.min_delta, self.restore_best = patience, min_delta, restore_best

    def __call__(self, graph: catalogue.Graph, history: History) -> bool:
        self.watch(graph)
        program = graph.__ndops__
        current_fit().endings[self] = lambda: self._end(program)
        progress = progress_of(program)
        best = progress.bests.get(self.min_delta)
        waited = len(history) if best is None else progress.epoch - progress_in(best).epoch
        return waited >= self.patience

    def watch(self, graph: catalogue.Graph) -> None:
        fit, program = current_fit(), graph.__ndops__
        progress = progress_of(program)
        if self not in fit.lowest:
            best = progress.bests.get(self.min_delta)
            fit.lowest[self] = math.inf if best is None else fit.loss_with(best.arrays)
        if fit.loss() < fit.lowest[self] - self.min_delta:
            fit.lowest[self] = fit.loss()
            # A state never changes, so nothing is copied.
            best = program.state._replace(progress=progress._replace(optimizer=None, bests={}))
            change_progress(program, bests={**progress.bests, self.min_delta: best})

    def _end(self, program: Program) -> None:
        with program.lock:
            now = progress_of(program)
            best = now.bests.get(self.min_delta)
            if best is not None and self.restore_best:
                then = progress_in(best)
                progress = now._replace(
                    iteration=then.iteration,
                    epoch=then.epoch,
                    states=then.states,
                    masters=then.masters,
                    bests={key: other for key, other in now.bests.items() if other is not best},
                )
                program.state = State(program.state.arrays | best.arrays, progress)


@public("ndops.callbacks")
class Checkpoint(Watcher):
    """Saves the graph after every `every` epochs and after the last, or only at its best.

    With `best_only`, the model that the file holds already is the one to beat.
    `{epoch}` in the path stands for the number of epochs that the graph has been trained.
    `java` is as for `Graph.save`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        every: int = 1,
        best_only: bool = False,
        java: Literal["warn", "strict", "ignore"] = "warn",
    ) -> None:
        check_count("Checkpoint", "every", every)
        if not Path(path).parent.is_dir():
            raise GraphError(f"Checkpoint: there is no folder {Path(path).parent}")
        self.path, self.every, self.best_only = Path(path), every, best_only
        self.java = java

    def __call__(self, graph: catalogue.Graph, history: History) -> None:
        if self.best_only:
            self.watch(graph)
            return
        program, saved = graph.__ndops__, None
        if progress_of(program).all_epochs % self.every == 0:
            self._save(graph)
            saved = program.state.arrays
        current_fit().endings[self] = lambda: (
            None if program.state.arrays is saved else self._save(graph)
        )

    def watch(self, graph: catalogue.Graph) -> None:
        if not self.best_only:
            return
        fit = current_fit()
        if self not in fit.lowest:
            stored = self._latest_file()
            loss = math.nan if stored is None else _loss_of_file(stored, graph.__ndops__)
            fit.lowest[self] = math.inf if math.isnan(loss) else loss
        if fit.loss() < fit.lowest[self]:
            self._save(graph)
            fit.lowest[self] = fit.loss()

    def _save(self, graph: catalogue.Graph) -> None:
        epoch = str(progress_of(graph.__ndops__).all_epochs)
        graph.save(self.path.with_name(self.path.name.replace("{epoch}", epoch)), java=self.java)

    def _latest_file(self) -> Path | None:
        name = re.compile(r"\d+".join(map(re.escape, self.path.name.split("{epoch}"))))
        files = [path for path in self.path.parent.iterdir() if name.fullmatch(path.name)]
        return max(
            filter(Path.is_file, files),
            key=lambda path: (path.stat().st_mtime_ns, len(path.name), path.name),
            default=None,
        )


def _loss_of_file(path: Path, program: Program) -> float:
    """The current fit's loss for a saved model, or NaN if that loss does not apply to it.

    It is measured again, since a stored number could be of another loss or of other data.
    """
    fit, classes = current_fit(), {type(node.op) for node in program.top.walk()}
    custom_ops = {cls.custom_id: cls for cls in classes if cls.custom_id is not None}
    try:
        with warnings.catch_warnings(action="ignore"):  # of classes that the file has no use for
            stored = catalogue.Graph.load(path, custom_ops=custom_ops).__ndops__
    except OpError:
        return math.nan
    try:
        weights = weights_by_name(program, stored)
    except GraphError:
        return _loss_of_other_model(stored, program)
    return fit.loss_with(weights)


def _loss_of_other_model(stored: Program, program: Program) -> float:
    if [loss.name for loss in stored.losses] != [loss.name for loss in program.losses]:
        return math.nan
    batches = (
        {key.name: value for key, value in zip(program.resolve(feeds), feeds.values(), strict=True)}
        for feeds in current_fit().judging
    )
    try:
        return loss_of_all(Runner(stored), stored.losses, batches, stored.state.arrays)
    except OpError:  # it takes other inputs
        return math.nan
