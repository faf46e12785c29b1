"""The discrete Fourier transform, on complex numbers that are pairs along the last axis."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import FLOAT64, INT64
from ...values.types import Array
from ..arguments.sizes import sizes_of
from ..numerics.blocks import LARGE_BLOCK
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable


@in_float32
def fft(x: Array, axis: int, inverse: bool) -> Array:
    if not x.size:
        return x
    numbers = np.ascontiguousarray(x).view(np.promote_types(x.dtype, np.complex64))
    transform: Any = np.fft.ifft if inverse else np.fft.fft
    if x.size >= LARGE_BLOCK:  # SciPy takes several rows at once, which repays loading it
        import scipy.fft

        transform = scipy.fft.ifft if inverse else scipy.fft.fft
    return np.ascontiguousarray(transform(numbers, axis=axis)).view(x.dtype)


def fft_definition(x: Variable, axis: int, inverse: bool) -> Variable:
    """By the matrix of the transform, so it takes quadratic time and memory."""
    base, sizes = catalogue.base, sizes_of(x)
    swap = list(range(len(sizes)))
    swap[axis], swap[-2] = swap[-2], swap[axis]
    steps, length = base.range(0, sizes[axis], dtype=INT64), base.cast(sizes[axis], FLOAT64)
    turns = base.cast(steps[:, None] * steps % sizes[axis], FLOAT64) / length
    angles = turns * (2 * math.pi if inverse else -2 * math.pi)
    cosines, sines = (
        base.cast(wave(angles) / (length if inverse else 1), x.dtype)
        for wave in (catalogue.math.cos, catalogue.math.sin)
    )
    pairs = base.transpose(x, swap)
    real, imaginary = pairs[..., 0], pairs[..., 1]
    parts = [real @ cosines - imaginary @ sines, real @ sines + imaginary @ cosines]
    spectrum: Variable = base.stack(parts, axis=len(sizes) - 1)
    return base.transpose(spectrum, swap)
