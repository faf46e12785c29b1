"""ND4J's other names for reductions in `math`, and its comparison within a tolerance."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import INT64
from ...values.types import Array, DType
from ..arguments.checks import least_and_greatest
from ..math.distances import broadcast_pair, pair_specs
from ..math.norms import reduce_norm1, reduce_norm2, reduce_norm_max
from ..math.reductions import reduce_sum
from ..math.tallies import count_zero
from ..numerics.precision import in_float32
from ..numerics.sum_dtypes import checked_total

equals_with_eps_specs = pair_specs


_NORMS = {"l1": reduce_norm1, "max": reduce_norm_max}


def norm(x: Array, mode: str, axis: tuple[int, ...] | None) -> Array:
    return _NORMS.get(mode, reduce_norm2)(x, axis, False)


def asum(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None) -> Array:
    are_few_integers = dtype is None and x.dtype.kind == "i" and 0 < x.size <= 32
    if are_few_integers and least_and_greatest(x)[0] > -(2**63):  # which has no opposite
        return reduce_sum(np.abs(x, dtype=INT64), axis, keepdims)
    return checked_total(lambda terms: reduce_norm1(terms, axis, keepdims), x, dtype)


@in_float32
def equals_with_eps(
    x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool, eps: float
) -> Array:
    x, y = broadcast_pair(x, y, axis)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.abs(x - y)
        allowed = abs(eps) * np.maximum(np.maximum(np.abs(x), np.abs(y)), 1)
    is_close = (x == y) | (np.isfinite(gap) & (gap <= allowed))
    return np.asarray(count_zero(is_close, axis, keepdims), x.dtype)
