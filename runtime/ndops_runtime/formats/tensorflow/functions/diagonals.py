"""Bands of diagonals, each packed in a row as long as the longest.

`align` says which end of its row a shorter one takes: first for those above the main diagonal,
then for those below. A band of one diagonal has no axis for the rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools


class _Band(NamedTuple):
    low: Variable
    high: Variable
    is_single: bool
    rows: Variable
    columns: Variable
    align: str

    def length_of(self, diagonal: Variable) -> Variable:
        least, most = catalogue.math.minimum, catalogue.math.maximum
        return least(self.rows + least(diagonal, 0), self.columns - most(diagonal, 0))

    def width(self) -> Variable:
        return self.length_of(
            catalogue.math.minimum(catalogue.math.maximum(self.low, 0), self.high)
        )

    def start_of(self, diagonal: Variable) -> Variable:
        """Where the diagonal begins in its row."""
        is_left = ((diagonal >= 0) & self.align.startswith("LEFT")) | (
            (diagonal <= 0) & self.align.endswith("LEFT")
        )
        return catalogue.base.select(is_left, 0, self.width() - self.length_of(diagonal))


def _limits(k: Variable) -> tuple[Variable, Variable, bool]:
    """The lowest and the highest diagonal, and whether they are one. That decides a rank."""
    given = [0] if k.spec.size == 1 else np.ravel(tools.constant(k)).tolist()
    if len(given) not in (1, 2) or given[0] > given[-1]:
        tools.refuse(f"k={given} is no band")
    limits = catalogue.base.reshape(tools.tensor(k, np.int64), (-1,))
    return limits[0], limits[-1], given[0] == given[-1]


def _is_main(k: Variable) -> bool:
    return tools.known(k) in (0, [0], [0, 0])


def _band_of(x: Variable, k: Variable, align: str) -> _Band:
    return _Band(*_limits(k), catalogue.base.size_at(x, -2), catalogue.base.size_at(x, -1), align)


def _count(stop: Variable | int) -> Variable:
    numbers: Variable = tools.built(catalogue.ops.Range(0, tools.scalar(stop), dtype=np.int64))
    return numbers


def _picked(
    x: Variable, axes: int, places: Variable, is_used: Variable, others: Variable
) -> Variable:
    """The elements at flat places in the last axes of `x`, and `others` where none is used."""
    sizes = tools.sizes_of(x)
    flat = catalogue.base.reshape(x, tools.option([*sizes[:-axes], tools.product(sizes[-axes:])]))
    picked = catalogue.base.gather(
        flat, catalogue.base.select(is_used, places, 0), len(sizes) - axes
    )
    return catalogue.base.select(is_used, picked, others)


def _unpacked(band: _Band, diagonals: Variable, others: Variable) -> Variable:
    row, column = _count(band.rows)[:, None], _count(band.columns)[None]
    diagonal = column - row
    along = catalogue.math.minimum(row, column) + band.start_of(diagonal)
    is_used = (diagonal >= band.low) & (diagonal <= band.high)
    places = (band.high - diagonal) * band.width() + along
    return _picked(diagonals, 1 if band.is_single else 2, places, is_used, others)


def picked(x: Variable, k: Variable, padding: Variable, align: str) -> Variable:
    if _is_main(k):
        return catalogue.linalg.matrix_diag_part(x)
    band = _band_of(x, k, align)
    diagonal = band.high - _count(band.high - band.low + 1)[:, None]
    along = _count(band.width())[None] - band.start_of(diagonal)
    is_used = (along >= 0) & (along < band.length_of(diagonal))
    row, column = (
        along - catalogue.math.minimum(diagonal, 0),
        along + catalogue.math.maximum(diagonal, 0),
    )
    packed = _picked(x, 2, row * band.columns + column, is_used, padding)
    return catalogue.base.squeeze(packed, -2) if band.is_single else packed


def replaced(x: Variable, diagonals: Variable, k: Variable, align: str) -> Variable:
    if _is_main(k):
        return catalogue.linalg.matrix_set_diag(x, diagonals)
    return _unpacked(_band_of(x, k, align), diagonals, x)


def spread(
    diagonals: Variable,
    k: Variable,
    rows: Variable,
    columns: Variable,
    padding: Variable,
    align: str,
) -> Variable:
    """A size of -1 is the least that holds the band. If both are, the matrix is square."""
    if _is_main(k) and list(map(tools.known, (rows, columns, padding))) == [-1, -1, 0]:
        return catalogue.linalg.matrix_diag(diagonals)
    low, high, is_single = _limits(k)
    width = catalogue.base.size_at(diagonals, -1)
    least = width - catalogue.math.minimum(high, 0), width + catalogue.math.maximum(low, 0)
    is_square = (rows < 0) & (columns < 0)
    sizes = [
        catalogue.base.select(
            size < 0, catalogue.base.select(is_square, catalogue.math.maximum(*least), own), size
        )
        for size, own in zip((rows, columns), least, strict=True)
    ]
    return _unpacked(_Band(low, high, is_single, sizes[0], sizes[1], align), diagonals, padding)
