"""Run the gradients of convolutions and of batch norm in the layout that `Filters` gives."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core import op as ops
from ..core.built_in import declared
from ..core.nodes import Node
from ..core.stock import stock
from ..core.variable import Variable
from ..kernels.blocks import row_blocks
from ..kernels.broadcasting import summed_to
from ..kernels.cnn.convolution_nd import deconv_nd, transposed_slides
from ..kernels.grad.windows_nd import checked_slides, conv_nd_weights_bp
from ..kernels.nn.batch_norm import check_statistics, spread_shape
from ..values.dtypes import FLOAT32, FLOAT64
from ..values.specs import same_shape
from ..values.types import Array
from .filter_gradients import input_gradient, weight_gradient
from .matching import is_plain
from .passes import Fused, Pass

_MOST_PHASES = 16


def _suits(x: Array, weights: Array, groups: int) -> bool:
    is_depthwise = weights.shape[:2] == (groups, 1)
    return bool(x.size and weights.size) and x.ndim <= 5 and (groups == 1 or is_depthwise)


class InputGradient(Fused):
    __slots__ = ()
    descriptor = declared("input_gradient", "x weights bias size options")

    def compute(
        self, x: Array, weights: Array, bias: Array | None, size: Any, options: Mapping[str, Any]
    ) -> Array:
        size = None if size is None else tuple(np.ravel(size).tolist())
        slides, groups = transposed_slides(x, weights, bias, size, **options), options["groups"]
        has_phases = math.prod(slide.stride for slide in slides) <= _MOST_PHASES and all(
            slide.size and 1 in (slide.stride, slide.dilation) for slide in slides
        )
        if not (has_phases and _suits(x, weights, groups)):
            return deconv_nd(x, weights, bias, size, **options)
        bias = np.zeros(weights.shape[1] * groups, x.dtype) if bias is None else bias
        return input_gradient(x, weights, bias, slides, groups > 1)


class WeightGradient(Fused):
    __slots__ = ()
    descriptor = declared("weight_gradient", "x weights grad_output options")

    def compute(
        self, x: Array, weights: Array, grad_output: Array, options: Mapping[str, Any]
    ) -> Array:
        if not _suits(x, weights, options["groups"]):
            return conv_nd_weights_bp(x, weights, grad_output, **options)
        slides = checked_slides(x, weights, grad_output, options)
        return weight_gradient(x, grad_output, slides, options["groups"] > 1)


class ChannelSums(Fused):
    """The gradient of a batch norm's `gamma` if `is_scaled`, and else that of its `beta`."""

    __slots__ = ()
    descriptor = declared("channel_sums", "x mean variance grad options is_scaled")

    def compute(
        self,
        x: Array,
        mean: Array,
        variance: Array,
        grad: Array,
        options: Mapping[str, Any],
        is_scaled: bool,
    ) -> Array:
        check_statistics(x, options["axis"], mean=mean, variance=variance)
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


class Backward(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        fused = {stock.ops.DeconvNd: InputGradient, stock.ops.ConvNdWeightsBp: WeightGradient}
        is_norm = type(node.call) is stock.ops.BatchNormBp
        found = self._arguments(node) if is_norm or type(node.call) in fused else None
        if found is None:
            return None
        tensors, options = found
        if not is_norm:
            return self.add(
                fused[type(node.call)](*tensors.values(), options), node.outputs[0].spec
            )
        # The gradient of `batch_norm` uses only these two of the five outputs.
        if len(node.outputs) != 5 or not self.needed.values.isdisjoint(node.outputs[:3]):
            return None
        used = [tensors[name] for name in ("x", "mean", "variance", "grad_output")]
        of_gamma, of_beta = (
            self.add(ChannelSums(*used, options, is_scaled), node.outputs[3].spec)[0]
            for is_scaled in (True, False)
        )
        return [None, None, None, of_gamma, of_beta]

    def _arguments(self, node: Node) -> tuple[dict[str, Any], dict[str, Any]] | None:
        """Its inputs and its options, if its tensors are all float32 or all float64."""
        given, spec = ops.arguments_of(node.call), node.outputs[0].spec
        if not is_plain(node) or spec.dtype not in (FLOAT32, FLOAT64):
            return None
        tensors, options = {}, {}
        for parameter in node.call.descriptor.parameters:
            value = given[parameter.name]
            if parameter.input_index is None:
                options[parameter.name] = parameter.plain(value)
                continue
            is_fit = isinstance(value, Variable) and value.dtype == spec.dtype
            if parameter.kind == "tensor" and value is not None and not is_fit:
                return None
            tensors[parameter.name] = self[value] if isinstance(value, Variable) else value
        return tensors, options
