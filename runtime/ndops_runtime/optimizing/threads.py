"""Share a fused op's pieces among as many threads as BLAS would use.

BLAS's own threads help only matrix products, and then spin for a while, which takes the cores from
any other work. So BLAS keeps to one thread while ours run.
"""

from __future__ import annotations

import contextvars
import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import threadpoolctl

_Piece = TypeVar("_Piece")


class _Team:
    def __init__(self) -> None:
        self.blas = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
        self.pool = ThreadPoolExecutor(thread_name_prefix="ndops")
        self.lock = threading.Lock()


_team = functools.cache(_Team)
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_team.cache_clear)


def count() -> int:
    return min((library.num_threads for library in _team().blas), default=1)


def share(work: Callable[[_Piece], object], pieces: Sequence[_Piece]) -> None:
    """Call `work` on each piece. While another run has the threads, this one does without."""
    if len(pieces) == 1:
        work(pieces[0])
        return
    waiting = iter(pieces)

    def take_pieces() -> None:
        for piece in waiting:
            work(piece)

    helpers = min(count(), len(pieces)) - 1
    if helpers < 1 or not _team().lock.acquire(blocking=False):
        take_pieces()
        return
    team = _team()
    before, futures = [library.num_threads for library in team.blas], []
    try:
        for library in team.blas:
            library.set_num_threads(1)
        for _ in range(helpers):  # the context holds NumPy's error state
            futures.append(team.pool.submit(contextvars.copy_context().run, take_pieces))
        take_pieces()
    finally:
        wait(futures)
        for library, threads in zip(team.blas, before, strict=True):
            library.set_num_threads(threads)
        team.lock.release()
    for future in futures:
        future.result()


def runs(length: int, most: int) -> list[slice]:
    """Slices of nearly equal size, none longer than `most`, that cover a length."""
    parts = -(-length // max(most, 1))
    return [slice(length * at // parts, length * (at + 1) // parts) for at in range(parts)]
