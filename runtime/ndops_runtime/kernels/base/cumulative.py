"""Running sums and products."""

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64
from ...values.types import Array
from ..axes import as_rows, axes_of, from_rows
from ..blocks import row_blocks
from ..precision import in_float32
from ..summing import RUN


def _running(
    combine: np.ufunc, x: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool
) -> Array:
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    result = np.empty_like(rows)
    terms, totals = (rows[..., ::-1], result[..., ::-1]) if reverse else (rows, result)
    if exclusive:
        totals[..., :1] = combine.identity
        terms, totals = terms[..., :-1], totals[..., 1:]
    if combine is np.add and x.dtype == FLOAT32 and rows.shape[-1] > RUN:
        for block in row_blocks(terms, (terms.ndim - 1,)):
            totals[block] = terms[block].cumsum(-1, FLOAT64)
    else:
        combine.accumulate(terms, axis=-1, dtype=x.dtype, out=totals)
    return from_rows(result, x.shape, axes)


@in_float32
def cumsum(x: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool) -> Array:
    return _running(np.add, x, axis, exclusive, reverse)


@in_float32
def cumprod(x: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool) -> Array:
    return _running(np.multiply, x, axis, exclusive, reverse)
