"""The line on which `fit` shows how far it is."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence, Sized

_WIDTH = 30


class Bar:
    def __init__(self, is_shown: bool | None, epochs: int, batches: object) -> None:
        self._is_shown = sys.stderr.isatty() if is_shown is None else is_shown
        self._epochs = epochs
        self._length = len(batches) if isinstance(batches, Sized) else 0
        self._next_time = 0.0

    def close(self) -> None:
        if self._next_time:
            print(file=sys.stderr)

    def show(
        self, epoch: int, losses: Sequence[float], validated: Sequence[float], is_due: bool = False
    ) -> None:
        if not self._is_shown or not (is_due or time.monotonic() > self._next_time):
            return
        self._next_time = time.monotonic() + 0.1
        share = len(losses) / self._length if self._length else 0
        if is_due:  # the epoch is over, however many batches it had
            share = 1
        filled = "#" * round(_WIDTH * (epoch - 1 + share) / self._epochs)
        line = f"\repoch {epoch}/{self._epochs} [{filled:{_WIDTH}}]"
        line += f" loss {sum(losses) / len(losses):<10.4g}"
        line += f" validation {validated[-1]:<10.4g}" if validated else ""
        print(line, end="", file=sys.stderr, flush=True)
