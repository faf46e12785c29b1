"""Split work of several passes into pieces that stay in cache."""

import contextlib
from collections.abc import Iterator

import numpy as np

from ..values.types import Array

BLOCK = 2**16  # elements
LARGE_BLOCK = 2**18  # for work that makes many small calls on each block
LONG_ROW = 512


def row_blocks(x: Array, axes: tuple[int, ...] = (), size: int = BLOCK) -> Iterator[slice]:
    """Slices of the first axis of `x`. They keep `axes` whole, and are never empty."""
    if x.size:
        step = len(x) if 0 in axes else max(size * len(x) // x.size, 1)
        for start in range(0, len(x), step):
            yield slice(start, start + step)


@contextlib.contextmanager
def unbuffered_rows(width: int) -> Iterator[None]:
    """Have ufuncs broadcast along long rows directly, rather than copy several to a buffer."""
    with np.errstate():  # restores the buffer's size
        if width >= LONG_ROW:
            np.setbufsize(LONG_ROW)
        yield
