"""Where random ops get their generator."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np

from . import convert
from .types import Generator

_shared: tuple[int, Generator] | None = None
_forks = [0]
"""How often each ancestor had forked on the way to this process, and last how often this one has.

So no two workers have the same list.
"""


def as_seed(seed: Any) -> int | Generator:
    return seed if isinstance(seed, np.random.Generator) else convert.integer(seed)


def generator(seed: Any) -> Generator:
    """A generator for `seed`: an integer, a Generator, or None for the shared one."""
    if seed is None:
        return shared()[1]
    seed = as_seed(seed)
    # ND4J's seeds are signed, NumPy's are not.
    return np.random.default_rng(seed % 2**64) if isinstance(seed, int) else seed


def fresh() -> int:
    return int(np.random.default_rng().integers(2**63))


def shared() -> tuple[int, Generator]:
    """The seed and the generator of calls that give no seed."""
    return _shared or reseed(fresh())


def reseed(seed: int) -> tuple[int, Generator]:
    global _shared
    _shared = seed, generator(seed)
    return _shared


def generation() -> int:
    """How many forks lie between the first process and this one."""
    return len(_forks) - 1


def set_apart(number: int, since: int) -> int:
    """Vary a number between forked workers, so that they do not draw the same values.

    A process whose `generation()` is `since` gets `number` back. Each process that was forked from
    it gets another number, which is the same in every run of the program.
    """
    if generation() == since:
        return number
    return int(np.random.default_rng([number % 2**64, *_forks[since:-1]]).integers(2**63))


def _count_fork() -> None:
    _forks[-1] += 1


def _reseed_in_child() -> None:
    """Give a forked worker a stream of its own, which still follows from the parent's seed."""
    _forks.append(_forks[-1])
    if _shared:
        reseed(set_apart(_shared[0], generation() - 1))


if sys.platform != "win32":
    os.register_at_fork(before=_count_fork, after_in_child=_reseed_in_child)
