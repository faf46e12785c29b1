"""Split work of several passes into pieces that stay in cache."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...values.types import Array
from .precision import in_float32

MANY = 2**12  # from this many elements on, a fast path is worth its extra NumPy calls
BLOCK = 2**16  # elements
LARGE_BLOCK = 2**18  # for work that makes many small calls on each block
LONG_ROW = 512


def row_blocks(x: Array, axes: tuple[int, ...] = (), size: int = BLOCK) -> Iterator[slice]:
    """Slices of the first axis of `x`. They keep `axes` whole, and are never empty."""
    if x.size:
        step = len(x) if 0 in axes else max(size * len(x) // x.size, 1)
        for start in range(0, len(x), step):
            yield slice(start, start + step)


def unbuffered_rows(width: int) -> contextlib.AbstractContextManager[None]:
    """Have ufuncs broadcast along long rows directly, rather than copy several to a buffer."""
    return _short_buffers() if width >= LONG_ROW else contextlib.nullcontext()


@contextlib.contextmanager
def _short_buffers() -> Iterator[None]:
    with np.errstate():  # restores the buffer's size
        np.setbufsize(LONG_ROW)
        yield


def blockwise(store: Callable[..., object]) -> Callable[..., Array]:
    """Make an elementwise kernel of a function that stores its result for floats `x` in `out`.

    The function gets float32 for 16-bit floats, and a large array block by block. A plan passes
    an `out` of its own, which may be `x`.
    """

    @functools.wraps(store)
    def kernel(x: Array, out: Array | None = None, **options: Any) -> Array:
        if out is None:
            if x.itemsize == 2:
                return in_float32(kernel)(x, **options)
            out = np.empty_like(x)
            if x.size > BLOCK and x.flags.forc:
                elements, results = x.ravel("K"), out.ravel("K")
                for block in row_blocks(elements):
                    store(elements[block], results[block], **options)
                return out
        store(x, out, **options)
        return out

    return kernel


def broadcast_blocks(compute: Callable[..., Array], x: Array, *operands: Array) -> Array:
    """Run `compute(x, *operands, out=...)` on blocks of `x`, to which the operands broadcast.

    NumPy restarts its inner loop wherever an operand repeats. So an operand that runs along a short
    last axis is first tiled along the axis before it, which makes that loop longer.
    """
    if x.size <= BLOCK or x.ndim < 2 or not x.flags.c_contiguous:
        return compute(x, *operands)
    if x.ndim > 2 and x.shape[-1] < LONG_ROW:
        operands = tuple(
            np.tile(one, (x.shape[-2], 1)) if one.shape[-1:] == (one.size,) > (1,) else one
            for one in operands
        )
    spread = [np.broadcast_to(one, x.shape) for one in operands]
    out = np.empty_like(x)
    with unbuffered_rows(math.prod(x.shape[-2:] if x.ndim > 2 else x.shape[1:])):
        for block in row_blocks(x):
            compute(x[block], *[one[block] for one in spread], out=out[block])
    return out
