"""The discrete Fourier transform, on complex numbers that are pairs along the last axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.types import Array
from ..numerics.blocks import LARGE_BLOCK
from ..numerics.precision import in_float32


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
