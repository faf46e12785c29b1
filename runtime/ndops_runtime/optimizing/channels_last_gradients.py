"""Run the gradients of convolutions and of batch norm with the channels last in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..ir.nodes import Node
from ..ir.variable import Variable
from ..kernels.cnn.convolution_nd import transposed_slides
from ..kernels.gradient_tools.broadcasts import summed_to
from ..kernels.nn.batch_norm import check_statistics, spread_shape
from ..kernels.numerics.blocks import row_blocks
from ..kernels.windows.convolution.gradients import input_gradient
from ..kernels.windows.geometry import run_cached_rule
from ..ops.catalogue import catalogue
from ..values.specs import same_shape
from ..values.types import Array
from .passes import Fused, Pass
from .rewritable_nodes import normal_arguments

_WINDOW = "stride padding dilation padding_mode groups"


def _input_gradient(
    x: Array, weights: Array, bias: Array | None, size: Any, options: Mapping[str, Any]
) -> Array:
    """A transposed convolution, which is the gradient of a convolution's input."""
    size = None if size is None else tuple(np.ravel(size).tolist())
    slides = run_cached_rule(transposed_slides, x, weights, bias, size=size, **options)
    return input_gradient(x, weights, slides, bias, options["groups"], in_plan=True)


def _channel_sums(
    x: Array,
    mean: Array,
    variance: Array,
    grad: Array,
    gamma: Array,
    beta: Array,
    options: Mapping[str, Any],
    is_scaled: bool,
) -> Array:
    """The gradient of a batch norm's `gamma` if `is_scaled`, and else that of its `beta`."""
    check_statistics(x, options["axis"], mean=mean, variance=variance, gamma=gamma, beta=beta)
    same_shape(grad.shape, x.shape, "grad_output")
    shape = tuple(spread_shape(x, options["axis"]))
    if not is_scaled:
        return np.array(summed_to(grad, shape)).reshape(mean.shape)
    factors = 1 / np.sqrt(variance + options["epsilon"])
    total, kept = np.zeros(shape), tuple(axis for axis, size in enumerate(shape) if size > 1)
    for block in row_blocks(x, kept):
        terms = x[block] - mean.reshape(shape)
        terms *= grad[block]
        total += summed_to(terms, shape)
    return np.asarray(total.reshape(mean.shape) * factors, x.dtype)


def fuse_gradient(copier: Pass, node: Node) -> Sequence[Variable | None] | None:
    cls = type(node.call)
    if cls is catalogue.ops.DeconvNd:
        if found := normal_arguments(node, f"bias size output_padding {_WINDOW}", fed="size"):
            inputs = *_pop_tensors(copier, found, "x weights bias size"), found
            return copier.add(Fused("InputGradient", _input_gradient, inputs), node.outputs[0].spec)
    # The gradient of `batch_norm` uses only the last two of the five outputs.
    elif cls is catalogue.ops.BatchNormBp and copier.needed.values.isdisjoint(node.outputs[:3]):
        found = normal_arguments(node, "gamma beta axis epsilon")
        if found and len(node.outputs) == 5:
            inputs = *_pop_tensors(copier, found, "x mean variance grad_output gamma beta"), found
            of_gamma = Fused("ChannelSums", _channel_sums, (*inputs, True))
            of_beta = Fused("ChannelSums", _channel_sums, (*inputs, False))
            spec = node.outputs[3].spec
            return [None, None, None, *copier.add(of_gamma, spec), *copier.add(of_beta, spec)]
    return None


def _pop_tensors(copier: Pass, arguments: dict[str, Any], names: str) -> tuple[object, ...]:
    """Return the copies of these tensors, and remove them, so that only options remain."""
    return copier.copies(*map(arguments.pop, names.split()))
