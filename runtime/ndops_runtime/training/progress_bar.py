"""The line on which `fit` shows how far it is."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Sequence, Sized

_WIDTH = 30


class Bar:
    def __init__(
        self, is_shown: bool | None, epochs: int, batches: object, validated: Sequence[float]
    ) -> None:
        """`validated` is the list to which `fit` adds each validation loss."""
        self._is_shown = sys.stderr.isatty() if is_shown is None else is_shown
        self._epochs, self._validated = epochs, validated
        self._length = len(batches) if isinstance(batches, Sized) else math.inf
        self._next_time = 0.0

    def close(self) -> None:
        if self._next_time:
            print(file=sys.stderr)

    def show(self, epoch: int, losses: Sequence[float], is_due: bool = False) -> None:
        """`is_due` says that the epoch is over, however many batches it had."""
        if not self._is_shown or not (is_due or time.monotonic() > self._next_time):
            return
        self._next_time = time.monotonic() + 0.1
        share = 1 if is_due else len(losses) / self._length
        filled = "#" * round(_WIDTH * (epoch - 1 + share) / self._epochs)
        line = f"\repoch {epoch}/{self._epochs} [{filled:{_WIDTH}}]"
        line += f" loss {sum(losses) / len(losses):<10.4g}"
        line += f" validation {self._validated[-1]:<10.4g}" if self._validated else ""
        print(line, end="", file=sys.stderr, flush=True)
