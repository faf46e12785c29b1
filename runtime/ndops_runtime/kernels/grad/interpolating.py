"""The gradient of interpolation."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.types import Array
from ..image.resize_nd import find_stretches, taps_of
from ..image.resize_weights import resample_axis
from ..numerics.precision import in_float32


@in_float32
def interpolate_bp(x: Array, grad_output: Array, **options: Any) -> Array:
    if not grad_output.size:
        return np.zeros_like(x)
    for stretch in sorted(find_stretches(x.shape, options), key=lambda s: (s.new < s.old, s.axis)):
        grad_output = resample_axis(
            grad_output, stretch.axis, taps_of(stretch, options), stretch.old
        )
    return grad_output
