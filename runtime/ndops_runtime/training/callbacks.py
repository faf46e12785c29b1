"""What `fit` can call after each epoch."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Literal

from ..core.program import State
from ..core.stock import stock
from ..errors import GraphError
from .fitting import History
from .settings import check_count, check_number
from .steps import progress_of


def _best_epoch(history: History, min_delta: float = 0) -> int:
    """The last that beat all before it, by the validation loss if there is one. From 1."""
    best, lowest = 0, math.inf
    for epoch, loss in enumerate(history.validation_losses or history, 1):
        if loss < lowest - min_delta:
            best, lowest = epoch, loss
    return best


class EarlyStopping:
    """Stops once `patience` epochs have not lowered the loss by more than `min_delta`.

    It watches the validation loss, if there is one. With `restore_best`, the graph ends with
    the weights and the optimizer state of the best epoch. Each `fit` starts the count anew.
    """

    def __init__(
        self, patience: int = 3, *, min_delta: float = 0, restore_best: bool = True
    ) -> None:
        check_count("EarlyStopping", "patience", patience)
        check_number("EarlyStopping", "min_delta", min_delta)
        self.patience, self.min_delta, self.restore_best = patience, min_delta, restore_best
        self._best: State | None = None

    def __call__(self, graph: stock.Graph, history: History) -> bool:
        program, best = graph.__ndops__, _best_epoch(history, self.min_delta)
        if best == len(history) and self.restore_best:
            self._best = program.state  # which never changes, so nothing is copied
        stops = len(history) - best >= self.patience
        if stops or len(history) == history.epochs:
            if self._best is not None and best:
                with program.lock:
                    program.state = self._best._replace(
                        arrays=program.state.arrays | self._best.arrays
                    )
            self._best = None
        return stops


class Checkpoint:
    """Saves the graph after every `every` epochs and after the last, or only at its best.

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

    def __call__(self, graph: stock.Graph, history: History) -> None:
        if self.best_only:
            is_due = _best_epoch(history) == len(history)
        else:
            is_due = len(history) % self.every == 0 or len(history) == history.epochs
        if is_due:
            epoch = str(progress_of(graph.__ndops__).epoch)
            graph.save(
                self.path.with_name(self.path.name.replace("{epoch}", epoch)), java=self.java
            )
