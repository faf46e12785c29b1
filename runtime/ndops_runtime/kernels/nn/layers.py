"""Fully connected layers and biases."""

from __future__ import annotations

import math

import numpy as np

from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum
from ..numerics.blocks import BLOCK, broadcast_blocks
from ..numerics.precision import in_float32
from .activations import relu
from .channels import by_channel

_LONGEST_SUM = 1024
_RUN = 256


def bias_add(x: Array, bias: Array, channels_first: bool) -> Array:
    bias = by_channel(bias, x, channels_first)
    return x + bias if x.size <= BLOCK else broadcast_blocks(np.add, x, bias)


def as_matrix(x: Array) -> Array:
    """`x` with its leading axes merged, since one large product beats many small ones."""
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def outer_sum(first: Array, second: Array) -> Array:
    """`first.T @ second`, as the gradient of weights sums over examples.

    BLAS splits a long sum into runs only if the result is a large matrix, and else lets it drift.
    """
    count, (height, width) = len(first), (first.shape[1], second.shape[1])
    if count <= _LONGEST_SUM or (min(height, width) > 1 and height * width > _LONGEST_SUM):
        return np.asarray(first.T @ second)
    runs, rest = divmod(count, _RUN)
    parts = first[rest:].reshape(runs, _RUN, height).mT @ second[rest:].reshape(runs, _RUN, width)
    return np.asarray(accurate_sum(parts, 0) + first[:rest].T @ second[:rest])


@in_float32
def linear(x: Array, weights: Array, bias: Array, transpose_weights: bool) -> Array:
    result: Array = np.matmul(as_matrix(x), weights.T if transpose_weights else weights)
    result += bias
    return result.reshape(*x.shape[:-1], len(bias))


def linear_specs(x: TensorSpec, weights: TensorSpec, transpose_weights: bool) -> TensorSpec:
    """The schema takes the width from the bias, whose size may be free."""
    width = weights.dims(2, "weights")[0 if transpose_weights else 1]
    return TensorSpec(x.shape and (*x.shape[:-1], width), x.dtype)


@in_float32
def relu_layer(x: Array, weights: Array, bias: Array, cutoff: float) -> Array:
    return relu(linear(x, weights, bias, False), cutoff)
