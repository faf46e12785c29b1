"""Share the pieces of a job among as many threads as BLAS would use.

BLAS's own threads help only matrix products, and then spin for a while, which takes the cores from
any other work. So BLAS keeps to one thread while ours run.

That setting is the whole process's. Another thread that saved and restored it meanwhile, as
`threadpool_limits` does, would leave it at one for good. So pieces that call BLAS are shared only
while the program has no other thread.
"""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import threadpoolctl

_Piece = TypeVar("_Piece")


class _Team:
    """The helper threads. Ctrl-C can leave an executor's locks held, but not a SimpleQueue's."""

    def __init__(self) -> None:
        self.blas = threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers
        self.jobs = queue.SimpleQueue[Callable[[], object]]()
        self._size = 0

    def grown_to(self, size: int) -> int:
        """How many helpers there are, up to `size`. No thread can start while Python exits."""
        with contextlib.suppress(RuntimeError):
            while self._size < size and not sys.is_finalizing():
                threading.Thread(target=self._serve, name="ndops", daemon=True).start()
                self._size += 1
        return min(self._size, size)

    def _serve(self) -> None:
        while True:
            self.jobs.get()()


_team = functools.cache(_Team)
_limited: list[tuple[Any, int]] = []
"""Each BLAS that is kept to one thread now, with the number that it had."""


def _limit_blas() -> None:
    for library in _team().blas:
        _limited.append((library, library.num_threads))
        library.set_num_threads(1)


def _restore_blas() -> None:
    for library, threads in _limited:
        library.set_num_threads(threads)
        # Or threadpoolctl would ignore every other thread that sets OpenBLAS's number.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()
    _limited.clear()


if sys.platform != "win32":  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_team.cache_clear)
    os.register_at_fork(after_in_child=_restore_blas)


def count() -> int:
    """The number of threads that BLAS is set to use."""
    return min((library.num_threads for library in _team().blas), default=1)


def _is_alone() -> bool:
    """Whether this is the only thread. Daemons do not count, since a notebook always has some."""
    idents = [thread.ident for thread in threading.enumerate() if not thread.daemon]
    return idents == [threading.get_ident()]


def share(
    work: Callable[[_Piece], object], pieces: Sequence[_Piece], calls_blas: bool = True
) -> None:
    """Call `work` on each piece, in any order."""
    wanted = min(count(), len(pieces)) - 1 if len(pieces) > 1 else 0
    helpers = _team().grown_to(wanted) if wanted and (not calls_blas or _is_alone()) else 0
    if not helpers:
        for piece in pieces:
            work(piece)
        return
    waiting, errors = iter(pieces), list[BaseException]()
    busy = [threading.Lock() for _ in range(helpers)]

    def take_pieces() -> None:
        for piece in waiting:
            work(piece)

    def help_out(lock: threading.Lock) -> None:
        with lock:
            try:
                take_pieces()
            except BaseException as error:
                errors.append(error)

    def finish() -> None:
        list(waiting)  # so that a helper that starts late finds nothing to do
        for lock in busy:
            with lock:
                pass
        if calls_blas:
            _restore_blas()

    try:
        if calls_blas:
            _limit_blas()
        for lock in busy:  # the context holds NumPy's error state
            _team().jobs.put(functools.partial(contextvars.copy_context().run, help_out, lock))
        take_pieces()
    finally:
        try:
            finish()
        except BaseException:  # Ctrl-C may come while finishing too
            finish()
            raise
    if errors:
        raise errors[0]


def even_slices(length: int, most: int) -> list[slice]:
    """Slices of nearly equal size, none longer than `most`, that cover a length."""
    parts = -(-length // max(most, 1))
    return [slice(length * at // parts, length * (at + 1) // parts) for at in range(parts)]
