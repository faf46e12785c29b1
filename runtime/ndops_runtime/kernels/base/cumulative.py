"""Running sums and products."""

import itertools

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64
from ...values.types import Array, DType
from ..numerics.accurate_sums import LONGEST_RUN
from ..numerics.axes import as_rows, axes_of, from_rows
from ..numerics.blocks import MANY, row_blocks
from ..numerics.precision import in_float32
from ..numerics.sum_dtypes import checked_total, product_bound

_MANY_ROWS = 256  # with this many rows, it pays to call NumPy once for each step along them
_CHUNK = 16
_RUNNING_SUMS = np.tri(_CHUNK).T


@in_float32
def _accumulate(
    combine: np.ufunc, x: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool
) -> Array:
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    result = np.empty_like(rows)
    terms, places = (rows[..., ::-1], result[..., ::-1]) if reverse else (rows, result)
    if exclusive:
        places[..., :1] = combine.identity
        terms, places = terms[..., :-1], places[..., 1:]
    is_float32_sum, width = combine is np.add and x.dtype == FLOAT32, rows.shape[-1]
    dtype = FLOAT64 if is_float32_sum and width > LONGEST_RUN else x.dtype  # since long sums drift
    if x.size < MANY:
        places[...] = combine.accumulate(terms, -1, dtype)
    elif x.size >= _MANY_ROWS * width and abs(rows.strides[-1]) >= _MANY_ROWS * x.itemsize:
        _step_by_step(combine, terms, places, dtype)
    else:
        for block in row_blocks(terms, (terms.ndim - 1,)):
            own = terms[block]
            if width <= _CHUNK and own.size >= _MANY_ROWS * width:
                _step_by_step(combine, own, places[block], dtype)
            elif is_float32_sum and _suit_a_matrix_product(own):
                places[block] = _sums_by_chunks(own)
            else:
                places[block] = combine.accumulate(own, -1, dtype)
    return from_rows(result, x.shape, axes)


def _step_by_step(combine: np.ufunc, terms: Array, places: Array, dtype: DType) -> None:
    """Take each step in all rows at once. NumPy's `accumulate` walks one row at a time."""
    running = places if dtype == places.dtype else np.empty_like(places, dtype)
    running[...] = terms
    for before, step in itertools.pairwise(np.moveaxis(running, -1, 0)):
        combine(before, step, step)
    if running is not places:
        places[...] = running


def _suit_a_matrix_product(terms: Array) -> bool:
    """Whether a matrix product can add these terms.

    An infinity would turn the sums before it into NaN, and a leading -0.0 would become 0.0.
    """
    firsts = terms[..., 0]
    return bool(np.isfinite(terms).all() and not np.signbit(firsts[firsts == 0]).any())


def _sums_by_chunks(terms: Array) -> Array:
    """Compute running sums in float64, by a matrix product within each short chunk.

    The total of all earlier chunks is first added to each chunk's first term.
    """
    *lead, width = terms.shape
    padded = np.zeros((*lead, -(-width // _CHUNK) * _CHUNK))
    padded[..., :width] = terms
    chunks = padded.reshape(-1, _CHUNK)
    chunk_sums = chunks.dot(np.ones(_CHUNK)).reshape(*lead, -1)
    padded[..., _CHUNK::_CHUNK] += chunk_sums[..., :-1].cumsum(-1)
    return np.asarray(chunks.dot(_RUNNING_SUMS)).reshape(padded.shape)[..., :width]


def cumsum(
    x: Array,
    axis: tuple[int, ...] | None,
    exclusive: bool,
    reverse: bool,
    dtype: DType | None = None,
) -> Array:
    return checked_total(
        lambda terms: _accumulate(np.add, terms, axis, exclusive, reverse), x, dtype
    )


def cumprod(
    x: Array,
    axis: tuple[int, ...] | None,
    exclusive: bool,
    reverse: bool,
    dtype: DType | None = None,
) -> Array:
    return checked_total(
        lambda factors: _accumulate(np.multiply, factors, axis, exclusive, reverse),
        x,
        dtype,
        product_bound,
    )
