"""The gradient of copying the windows out of images."""

from __future__ import annotations

from ...values.types import Array
from ..cnn.patches import col2im
from ..windows.slides import Ints


def im2col_bp(
    x: Array, grad_output: Array, stride: Ints, padding: Ints, dilation: Ints, **_others: object
) -> Array:
    return col2im(grad_output, x.shape[2:], stride, padding, dilation)
