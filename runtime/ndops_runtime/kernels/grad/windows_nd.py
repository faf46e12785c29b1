"""The gradients of convolution and pooling along any number of spatial axes."""

from __future__ import annotations

from typing import Any

from ...values.types import Array
from ..cnn.pooling_nd import pooling_slides, window_sizes
from ..numerics.precision import in_float32
from ..windows.convolution.gradients import weight_gradient
from ..windows.geometry import run_cached_rule, slides_of, windows_of
from ..windows.pooling import Divisor, average_pool_gradient, max_pool_gradient


@in_float32
def conv_nd_weights_bp(x: Array, weights: Array, grad_output: Array, **options: Any) -> Array:
    slides = slides_of(windows_of, weights.shape[2:], x.shape[2:], **options)
    return weight_gradient(x, grad_output, slides, options["groups"])


@in_float32
def max_pool_nd_bp(x: Array, grad_output: Array, **window: Any) -> Array:
    return max_pool_gradient(x, grad_output, run_cached_rule(pooling_slides, x, **window))


@in_float32
def avg_pool_nd_bp(x: Array, grad_output: Array, divisor: Divisor, **window: Any) -> Array:
    slides = run_cached_rule(pooling_slides, x, **window)
    totals = average_pool_gradient(grad_output, slides, window_sizes(slides, divisor, **window))
    return totals.astype(x.dtype, copy=False)
