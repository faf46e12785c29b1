"""Forms of kernels that store their result in `out`, for float32 and float64 tensors.

An operand of an elementwise one may be `out` itself.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels.summing import summed
from ..values.types import Array, DType

# BLAS adds terms in a few runs side by side, so longer ones would lose digits.
_LONGEST_ROW = 1024
_LONGEST_DOT = 4096
_LEAST_SQUARES = 2.0**-80  # beside which squares that underflow are nothing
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

    Where a total is not finite, the op's `kernel` gives the right values and warnings.
    """
    totals = _quick_sums(*factors)
    if np.isfinite(totals).all():
        np.divide(totals.reshape(out.shape), factors[0].shape[-1] if is_mean else 1, out=out)
    else:
        np.copyto(out, kernel(functools.reduce(np.multiply, factors)))


def row_norms(kernel: Callable[..., Array], x: Array, out: Array) -> None:
    """Where squares may have left the range, the op's `kernel` gives the right values."""
    totals = _quick_sums(x, x)
    if ((totals > _LEAST_SQUARES) & (totals < np.inf)).all():
        np.sqrt(totals.reshape(out.shape), out=out)
    else:
        np.copyto(out, kernel(x))


@np.errstate(all="ignore")
def _quick_sums(x: Array, y: Array | None = None) -> Any:
    """Along the last axis, of `x` or of `x * y`. BLAS starts on a row much sooner than NumPy."""
    width = x.shape[-1]
    if y is not None:
        if width >= _SHORTEST_DOT and x.strides[-1] == y.strides[-1] == x.itemsize:
            return _dots(x, y)
        x = x * y
    if 0 < width <= _LONGEST_ROW and x.flags.c_contiguous:
        return x.reshape(-1, width).dot(_ones(width, x.dtype))
    return summed(x, -1)


def _dots(x: Array, y: Array) -> Any:
    whole = (x.shape[-1] - 1) // _LONGEST_DOT * _LONGEST_DOT
    totals = np.vecdot(x[..., whole:], y[..., whole:])
    if whole:
        runs = [one[..., :whole].reshape(*one.shape[:-1], -1, _LONGEST_DOT) for one in (x, y)]
        totals += np.vecdot(*runs).sum(-1)
    return totals
