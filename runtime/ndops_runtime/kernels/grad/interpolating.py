"""The gradient of interpolation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..image.resize_nd import find_stretches, options_in, taps_of
from ..image.resize_weights import resample_axis
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


@in_float32
def interpolate_bp(x: Array, grad_output: Array, **options: Any) -> Array:
    if not grad_output.size:
        return np.zeros_like(x)
    for stretch in sorted(find_stretches(x.shape, options), key=lambda s: (s.new < s.old, s.axis)):
        grad_output = resample_axis(
            grad_output, stretch.axis, taps_of(stretch, options), stretch.old
        )
    return grad_output


def interpolate_bp_gradient(grad: Variable, **values: Any) -> Gradients:
    return {"x": None, "grad_output": catalogue.image.interpolate(grad, **options_in(values))}
