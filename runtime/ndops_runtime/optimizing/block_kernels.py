"""Forms of kernels that store their result in `out`, for float32 and float64 tensors.

An operand of an elementwise one may be `out` itself.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ..values.types import Array, DType

_LONGEST_DOT = 1024  # BLAS adds a row in a few runs, so a longer one would lose digits
_SHORTEST_DOT = 32  # below which a call of BLAS for each row costs more than the products


def _maximum(x: Array, y: Array, out: Array) -> None:
    if x.ndim and y.ndim:
        np.maximum(x, y, out=out)
    else:  # three times as fast as a maximum with a number
        x.clip(y, np.inf, out=out) if x.ndim else y.clip(x, np.inf, out=out)


def _minimum(x: Array, y: Array, out: Array) -> None:
    if x.ndim and y.ndim:
        np.minimum(x, y, out=out)
    else:
        x.clip(-np.inf, y, out=out) if x.ndim else y.clip(-np.inf, x, out=out)


def _select(condition: Array, x: Array, y: Array, out: Array) -> None:
    """It works on the bits, since `np.where` branches on each element."""
    bits = f"i{out.itemsize}"
    x, y, out = x.view(bits), y.view(bits), out.view(bits)
    if not y.ndim and not y:
        np.multiply(x, condition, out=out)
    elif not x.ndim and not x:
        np.multiply(y, ~condition, out=out)
    else:
        changes = np.empty_like(out) if np.may_share_memory(y, out) else out
        np.bitwise_xor(x, y, out=changes)
        changes *= condition
        np.bitwise_xor(changes, y, out=out)


_NAMED_AS_IN_NUMPY = (
    "add subtract multiply divide abs square sqrt reciprocal exp expm1 log log1p sin cos tanh "
    "floor ceil less less_equal greater greater_equal"
)
STORES: dict[str, Callable[..., object]] = {
    **{name: getattr(np, name) for name in _NAMED_AS_IN_NUMPY.split()},
    "neg": np.negative,
    "pow": np.power,
    "equals": np.equal,
    "not_equals": np.not_equal,
    "maximum": _maximum,
    "minimum": _minimum,
    "select": _select,
}
"""By the op's name. Any other op may have a function `<name>_out` beside its kernel."""


@functools.lru_cache(64)
def _ones(width: int, dtype: DType) -> Array:
    return np.ones(width, dtype)


def row_totals(kernel: Callable[..., Array], is_mean: bool, *factors: Array, out: Array) -> None:
    """The sums or means along the last axis of one tensor, or of the product of two.

    The op's `kernel` does what BLAS cannot: long rows, and the right warnings and values where a
    total is not finite.
    """
    x, width = factors[0], factors[0].shape[-1]
    if len(factors) == 2 and _SHORTEST_DOT <= width <= 8 * _LONGEST_DOT and _are_dense(factors):
        totals = _quietly(np.vecdot, *factors)  # in eight times as many runs as a matrix's rows
    else:
        factors = (x := functools.reduce(np.multiply, factors),)
        if not (0 < width <= _LONGEST_DOT and x.flags.c_contiguous):
            np.copyto(out, kernel(x))
            return
        totals = _quietly(np.dot, x.reshape(-1, width), _ones(width, x.dtype))
    if np.isfinite(totals).all():
        np.divide(totals.reshape(out.shape), width if is_mean else 1, out=out)
    else:
        np.copyto(out, kernel(functools.reduce(np.multiply, factors)))


def _are_dense(arrays: tuple[Array, ...]) -> bool:
    return all(x.strides[-1] == x.itemsize for x in arrays)


@np.errstate(all="ignore")
def _quietly(product: Callable[..., Array], x: Array, y: Array) -> Array:
    return product(x, y)
