"""Running sums and products."""

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64
from ...values.types import Array, DType
from ..axes import as_rows, axes_of, from_rows
from ..blocks import row_blocks
from ..precision import in_float32
from ..summing import RUN
from ..totals import totals


@in_float32
def _running(
    combine: np.ufunc, x: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool
) -> Array:
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    result = np.empty_like(rows)
    terms, places = (rows[..., ::-1], result[..., ::-1]) if reverse else (rows, result)
    if exclusive:
        places[..., :1] = combine.identity
        terms, places = terms[..., :-1], places[..., 1:]
    if combine is np.add and x.dtype == FLOAT32 and rows.shape[-1] > RUN:
        for block in row_blocks(terms, (terms.ndim - 1,)):
            places[block] = terms[block].cumsum(-1, FLOAT64)
    else:
        combine.accumulate(terms, axis=-1, dtype=x.dtype, out=places)
    return from_rows(result, x.shape, axes)


def cumsum(
    x: Array,
    axis: tuple[int, ...] | None,
    exclusive: bool,
    reverse: bool,
    dtype: DType | None = None,
) -> Array:
    return totals(lambda terms: _running(np.add, terms, axis, exclusive, reverse), x, dtype)


def cumprod(
    x: Array,
    axis: tuple[int, ...] | None,
    exclusive: bool,
    reverse: bool,
    dtype: DType | None = None,
) -> Array:
    return totals(
        lambda factors: _running(np.multiply, factors, axis, exclusive, reverse), x, dtype, True
    )
