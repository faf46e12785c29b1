"""The graph that a traced function, or an op's definition, is being built in.

An op usually finds its graph through its Variables. A random op, or one that takes no tensor, may
have none. During a trace, such an op adds its node to the trace's graph, and does not run.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

import numpy as np


class Trace:
    def __init__(self, program: Any, seed: int | None = None) -> None:
        """`seed` is that of the random op whose definition is being built."""
        self.program, self.seed, self.draws = program, seed, 0

    def next_seed(self, is_defined: bool) -> int:
        """The seed of the next random node in a definition.

        Every build of the definition gets the same seeds, so its gradient repeats the draws.
        """
        assert self.seed is not None
        self.draws += 1
        if self.draws == 1 and not is_defined:
            # The op's kernel and its gradient formula draw from this seed too.
            return self.seed
        return int(np.random.default_rng([self.seed % 2**64, self.draws]).integers(2**63))


_CURRENT = contextvars.ContextVar[Trace | None]("trace", default=None)
current_trace = _CURRENT.get


@contextlib.contextmanager
def tracing(trace: Trace | None) -> Iterator[None]:
    """None suspends a trace, for code that must compute on arrays."""
    token = _CURRENT.set(trace)
    try:
        yield
    finally:
        _CURRENT.reset(token)
