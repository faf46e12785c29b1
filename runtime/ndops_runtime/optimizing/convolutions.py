"""Give each convolution filters that are prepared once, with a following batch norm folded in."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import op as ops
from ..core.built_in import declared
from ..core.nodes import Node
from ..core.stock import stock
from ..core.variable import Variable, mapped
from ..kernels.nn.batch_norm import batch_norm
from ..kernels.windows.geometry import nd4j_windows, slides_of, windows_of
from ..kernels.windows.layouts import from_standard, standard_shape, to_standard
from ..kernels.windows.slides import Ints, Slides
from ..signature import binding, shape_rules
from ..values.specs import TensorSpec
from ..values.types import Array
from .filters import Filters
from .matching import made_by
from .passes import Fused, Pass

_STATISTICS = ("mean", "variance", "gamma", "beta")
_WINDOW = "stride padding dilation padding_mode"
Parameters = Sequence[Array | None]
"""The weights and the bias, then a batch norm's statistics if one is folded in."""


@dataclass
class _Prepared:
    filters: Filters
    unfolded: Sequence[Any]
    """A batch norm's statistics, if it could not be folded in after all."""
    parameters: Parameters
    """Held, so that no other array can take their ids."""


# Constants and weights are never written to, only replaced, so their ids tell a change. All plans
# share an entry, which lasts as long as one of them has used no other since.
_prepared = weakref.WeakValueDictionary[Hashable, _Prepared]()


class Layer:
    """A convolution's options, and the filters for the parameters that it last had."""

    def __init__(
        self, formats: tuple[str, str], slides: Callable[[Ints, Ints], Slides], is_depthwise: bool
    ) -> None:
        self.data_format, self.weights_format = formats
        self._slides, self._is_depthwise = slides, is_depthwise
        self.epsilon = 0.0
        self._last: _Prepared | None = None

    def convolve(self, x: Array, parameters: Parameters, are_leaves: bool) -> Array:
        key = (self.weights_format, self._is_depthwise, self.epsilon, *map(id, parameters))
        found = _prepared.get(key) or _Prepared(*self._filters(*parameters), parameters)  # type: ignore[arg-type]
        if are_leaves:
            self._last = _prepared[key] = found
        slides = self._slides(found.filters.kernel, x.shape)
        y = found.filters.convolve(to_standard(x, self.data_format), slides)
        if found.unfolded:
            mean, variance, gamma, beta = found.unfolded
            y = batch_norm(y, mean, variance, gamma, beta, (1,), self.epsilon)
        return from_standard(y, self.data_format)

    @np.errstate(all="ignore")
    def _filters(
        self, weights: Array, bias: Array | None, *statistics: Any
    ) -> tuple[Filters, Sequence[Any]]:
        weights = to_standard(weights, self.weights_format)
        bias = np.zeros(len(weights), weights.dtype) if bias is None else bias.reshape(len(weights))
        if statistics:
            mean, variance, gamma, beta = statistics
            factors = (1 if gamma is None else gamma) / np.sqrt(variance + self.epsilon)
            if np.isfinite(factors).all():  # infinite taps of both signs would add up to NaN
                weights = weights * factors.reshape(-1, *[1] * (weights.ndim - 1))
                bias, statistics = (bias - mean) * factors + (0 if beta is None else beta), ()
        return Filters(weights, bias, self._is_depthwise), statistics


class Convolution(Fused):
    __slots__ = ()
    descriptor = declared("convolution", "x parameters are_leaves layer")

    def compute(self, x: Array, parameters: Parameters, are_leaves: bool, layer: Layer) -> Array:
        return layer.convolve(x, parameters, are_leaves)


class Convolutions(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        if len(node.outputs) != 1:
            return None
        (output,) = node.outputs
        norm = made_by(output, stock.ops.BatchNorm, "gamma beta axis epsilon")
        found = _convolution(norm["x"] if norm else output)
        if found is None:
            return None
        arguments, layer = found
        parameters = [arguments["weights"], arguments["bias"]]
        if norm:
            axes = (len(layer.data_format) - 1,) if norm["axis"] is None else norm["axis"]
            if axes != (layer.data_format.index("C"),) or not self.sole_user(norm["x"]):
                return None
            parameters += [norm[name] for name in _STATISTICS]
            layer.epsilon = norm["epsilon"]
        if any(one is not None and one.spec.size is None for one in parameters):
            return None  # only the plain ops check a size that a run tells
        are_leaves = all(one is None or one.kind in ("constant", "variable") for one in parameters)
        x, copies = mapped((arguments["x"], tuple(parameters)), self.__getitem__)
        return self.add(Convolution(x, copies, are_leaves, layer), output.spec)


def _convolution(value: Variable) -> tuple[Mapping[str, Any], Layer] | None:
    """The arguments, if it is a convolution with one group, or with one filter for each channel."""
    cls = type(value.node.call) if isinstance(value, Variable) and value.node else None
    by_format = stock.ops.Conv1d, stock.ops.Conv2d, stock.ops.Conv3d, stock.ops.DepthwiseConv2d
    if cls is None or cls not in (stock.ops.ConvNd, *by_format):
        return None
    layout = "data_format weights_format" if cls in by_format else "groups"
    options = made_by(value, cls, f"bias {_WINDOW} {layout}")
    if not options or not options["weights"].spec.size:
        return None
    assert value.node is not None
    weights, descriptor = options["weights"].spec, cls.descriptor
    rank, specs = (
        len(weights.shape),
        binding.for_rule(descriptor, ops.arguments_of(value.node.call)),
    )
    window = {name: options[name] for name in _WINDOW.split()}

    def slides(kernel: Ints, shape: Ints) -> Slides:
        """The op's own rule refuses whatever its kernel would."""
        x = TensorSpec(shape, weights.dtype)
        shape_rules.infer(descriptor, specs | {"x": x})
        sizes = [size for size, axis in zip(shape, formats[0], strict=True) if axis not in "NC"]
        reading = nd4j_windows if cls in by_format else windows_of
        return slides_of(reading, kernel, tuple(sizes), **window)

    if cls in by_format:
        formats = options["data_format"], options["weights_format"]
        is_depthwise = cls is stock.ops.DepthwiseConv2d
        if is_depthwise:  # whose inputs are the filters, and whose outputs are a multiplier
            formats = formats[0], formats[1].translate(str.maketrans("OI", "IO"))
    else:
        spatial = "xyz"[: rank - 2]
        formats, is_depthwise = (f"NC{spatial}", f"OI{spatial}"), options["groups"] > 1
    if len(formats[1]) != rank:
        return None
    filters, depth, *_ = standard_shape(weights, formats[1], "weights")
    if is_depthwise and (depth != 1 or options.get("groups", filters) != filters):
        return None
    return options, Layer(formats, functools.lru_cache(8)(slides), is_depthwise)
