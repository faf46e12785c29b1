"""Split work of several passes into pieces that stay in cache."""

from collections.abc import Iterator

from ...types import Array

BLOCK = 2**16  # elements


def row_blocks(x: Array, axes: tuple[int, ...] = ()) -> Iterator[slice]:
    """Slices of the first axis of `x`. They keep `axes` whole, and are never empty."""
    if x.size:
        step = len(x) if 0 in axes else max(BLOCK * len(x) // x.size, 1)
        for start in range(0, len(x), step):
            yield slice(start, start + step)
