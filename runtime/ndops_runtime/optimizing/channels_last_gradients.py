"""Run the gradients of convolutions and of batch norm with the channels last in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..ir.nodes import Node
from ..ir.structural_ops import declared
from ..ir.variable import Variable, mapped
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
from .plain_nodes import normal_arguments

_WINDOW = "stride padding dilation padding_mode groups"


class InputGradient(Fused):
    """A transposed convolution, which is the gradient of a convolution's input."""

    __slots__ = ()
    descriptor = declared("input_gradient", "x weights bias size options")

    def compute(
        self, x: Array, weights: Array, bias: Array | None, size: Any, options: Mapping[str, Any]
    ) -> Array:
        size = None if size is None else tuple(np.ravel(size).tolist())
        slides = run_cached_rule(transposed_slides, x, weights, bias, size=size, **options)
        return input_gradient(x, weights, slides, bias, options["groups"], in_plan=True)


class ChannelSums(Fused):
    """The gradient of a batch norm's `gamma` if `is_scaled`, and else that of its `beta`."""

    __slots__ = ()
    descriptor = declared("channel_sums", "x mean variance grad gamma beta options is_scaled")

    def compute(
        self,
        x: Array,
        mean: Array,
        variance: Array,
        grad: Array,
        gamma: Array,
        beta: Array,
        options: Mapping[str, Any],
        is_scaled: bool,
    ) -> Array:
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


class ChannelsLastGradients(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        cls = type(node.call)
        if cls is catalogue.ops.DeconvNd:
            if found := normal_arguments(node, f"bias size output_padding {_WINDOW}", fed="size"):
                inputs = self._pop_tensors(found, "x weights bias size")
                return self.add(InputGradient(*inputs, found), node.outputs[0].spec)
        elif cls is catalogue.ops.BatchNormBp:
            return self._channel_sums(node)
        return None

    def _channel_sums(self, node: Node) -> Sequence[Variable | None] | None:
        found = normal_arguments(node, "gamma beta axis epsilon")
        # The gradient of `batch_norm` uses only the last two of the five outputs.
        if (
            not found
            or len(node.outputs) != 5
            or not self.needed.values.isdisjoint(node.outputs[:3])
        ):
            return None
        inputs = self._pop_tensors(found, "x mean variance grad_output gamma beta")
        of_gamma, of_beta = (
            self.add(ChannelSums(*inputs, found, is_scaled), node.outputs[3].spec)[0]
            for is_scaled in (True, False)
        )
        return [None, None, None, of_gamma, of_beta]

    def _pop_tensors(self, arguments: dict[str, Any], names: str) -> list[Any]:
        """Return the copies of these tensors, and remove them, so that only options remain."""
        return [mapped(arguments.pop(name), self.__getitem__) for name in names.split()]
