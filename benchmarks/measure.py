"""Time rivals against each other, in one run."""

import gc
import math
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple


class Row(NamedTuple):
    """One line of the table. The ratio is ndops over its rival, so lower is better."""

    work: str
    rival: str
    ratio: float
    target: float | None = None
    """The highest ratio that meets the target. None for a figure that is only reported."""

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.ratio > self.target


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    """The mean time of a call."""
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def race(
    rivals: Mapping[str, Callable[[], object]], rounds: int = 7, warm_up: bool = True
) -> dict[str, float]:
    """Each rival's best time. They take turns, so that the machine's moods fall on all alike."""
    calls = dict.fromkeys(rivals, 1)
    if warm_up:
        for name, work in rivals.items():
            work()
            calls[name] = max(1, round(0.02 / seconds(work, 2)))
    best = dict.fromkeys(rivals, math.inf)
    gc.collect()
    for _ in range(rounds):
        for name, work in rivals.items():
            best[name] = min(best[name], seconds(work, calls[name]))
    return best


def geometric_mean(ratios: Iterable[float]) -> float:
    logs = list(map(math.log, ratios))
    return math.exp(sum(logs) / len(logs))
