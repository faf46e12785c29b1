"""Give each convolution filters that are prepared once, with a following batch norm folded in."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..ir.nodes import Node
from ..ir.variable import Variable
from ..kernels.cnn.separable import channel_filters
from ..kernels.nn.batch_norm import batch_norm
from ..kernels.windows.convolution.forward import Filters
from ..kernels.windows.geometry import nd4j_windows, slides_of, windows_of
from ..kernels.windows.layouts import from_standard, is_channels_last, to_standard
from ..kernels.windows.slides import Ints, Slides, window_counts
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..signature import binding, shape_rules
from ..values.specs import TensorSpec
from ..values.types import Array
from .passes import Fused, Pass
from .pattern_matching import made_by

_STATISTICS = ("mean", "variance", "gamma", "beta")
_LARGE_PLANE = 500
_WINDOW = "stride padding dilation padding_mode"


@dataclass
class _Prepared:
    filters: Filters
    unfolded: Sequence[Any]
    """A batch norm's statistics, if it could not be folded in after all."""
    parameters: Sequence[Array | None]
    """Held, so that no other array can take their ids."""
    key: Hashable


# Constants and weights are replaced and never written to, so a new id shows that one has changed.
# All plans share the prepared filters, which live as long as some layer has them as its latest.
_prepared = weakref.WeakValueDictionary[Hashable, _Prepared]()


class Layer:
    """A convolution's options, and the filters for the parameters that it last had."""

    def __init__(
        self, formats: tuple[str, str], slides: Callable[[Ints, Ints], Slides], groups: int | None
    ) -> None:
        """`groups` is None for `depthwise_conv2d`, whose weights have an order of their own."""
        self.data_format, self.weights_format = formats
        self._slides, self.groups = slides, groups
        self.epsilon = 0.0
        self.is_constant = self.has_only_leaves = self.feeds_groups = False
        self._last: _Prepared | None = None

    def convolve(self, x: Array, *parameters: Any) -> Array:
        """`parameters` are the weights and the bias, then the statistics of any batch norm."""
        key = (self.weights_format, self.groups, self.epsilon, *map(id, parameters))
        found = self._last
        if found is None or found.key != key:
            found = _prepared.get(key) or _Prepared(*self._filters(*parameters), parameters, key)
            if self.has_only_leaves:
                self._last = _prepared[key] = found
        slides = self._slides(found.filters.weights.shape[2:], x.shape)
        x = to_standard(x, self.data_format)
        y = found.filters.convolve(x, slides, self._wants_channels_last(x, slides))
        if found.unfolded:
            mean, variance, gamma, beta = found.unfolded
            y = batch_norm(y, mean, variance, gamma, beta, (1,), self.epsilon)
        return from_standard(y, self.data_format)

    def _wants_channels_last(self, x: Array, slides: Slides) -> bool:
        """Choose the layout of the result.

        Most ops are fastest with the channels last, but a grouped convolution of large images is
        fastest with the channels first.
        """
        if self.groups != 1:
            return is_channels_last(x)
        return not self.feeds_groups or math.prod(window_counts(slides)) < _LARGE_PLANE

    @np.errstate(all="ignore")
    def _filters(
        self, weights: Array, bias: Array | None, *statistics: Any
    ) -> tuple[Filters, Sequence[Any]]:
        groups = self.groups or weights.shape[self.weights_format.index("I")]
        weights = (to_standard if self.groups else channel_filters)(weights, self.weights_format)
        if statistics:
            mean, variance, gamma, beta = statistics
            factors = (1 if gamma is None else gamma) / np.sqrt(variance + self.epsilon)
            if np.isfinite(factors).all():  # infinite taps of both signs would add up to NaN
                weights = weights * factors.reshape(-1, *[1] * (weights.ndim - 1))
                centred = -mean if bias is None else bias.reshape(-1) - mean
                bias, statistics = centred * factors + (0 if beta is None else beta), ()
        return Filters(weights, bias, groups, True, self.is_constant), statistics


def fuse_convolution(copier: Pass, node: Node) -> Sequence[Variable] | None:
    output = node.outputs[0]
    norm = made_by(output, catalogue.ops.BatchNorm, "gamma beta axis epsilon")
    found = _convolution(norm["x"] if norm else output)
    if found is None:
        return None
    arguments, layer = found
    parameters = [arguments["weights"], arguments["bias"]]
    if norm:
        axes = (len(layer.data_format) - 1,) if norm["axis"] is None else norm["axis"]
        if axes != (layer.data_format.index("C"),) or not copier.sole_user(norm["x"]):
            return None
        parameters += [norm[name] for name in _STATISTICS]
        layer.epsilon = norm["epsilon"]
    if any(one is not None and one.spec.size is None for one in parameters):
        return None  # only the plain ops check a size that a run tells
    kinds = {one.kind for one in parameters if one is not None}
    layer.is_constant, layer.feeds_groups = kinds == {"constant"}, _feeds_groups(copier, output)
    layer.has_only_leaves = kinds <= {"constant", "variable"}
    inputs = copier.copies(arguments["x"], *parameters)
    return copier.add(Fused("Convolution", layer.convolve, inputs), output.spec)


def _feeds_groups(copier: Pass, value: Variable, steps: int = 4) -> bool:
    """Whether only grouped convolutions of stride 1 read it, perhaps after an activation."""

    def leads_there(user: Node | None) -> bool:
        if user is None or len(user.outputs) != 1:
            return False
        if user.call.descriptor.elements_from == "elementwise":
            return steps > 0 and _feeds_groups(copier, user.outputs[0], steps - 1)
        found = _convolution(user.outputs[0])
        return found is not None and found[1].groups != 1 and max(found[0]["stride"]) == 1

    return all(map(leads_there, copier.users(value)))


def _convolution(value: Variable) -> tuple[Mapping[str, Any], Layer] | None:
    """If a convolution computes the value, return its arguments and a `Layer` for it."""
    if value.node is None:
        return None
    cls = type(value.node.call)
    by_format = (
        catalogue.ops.Conv1d,
        catalogue.ops.Conv2d,
        catalogue.ops.Conv3d,
        catalogue.ops.DepthwiseConv2d,
    )
    if cls not in (catalogue.ops.ConvNd, *by_format):
        return None
    layout = "data_format weights_format" if cls in by_format else "groups"
    options = made_by(value, cls, f"bias {_WINDOW} {layout}")
    if not options or not options["weights"].spec.size:
        return None
    weights, descriptor = options["weights"].spec, cls.descriptor
    specs = binding.for_rule(descriptor, ops.arguments_of(value.node.call))
    window = {name: options[name] for name in _WINDOW.split()}

    def slides(kernel: Ints, shape: Ints) -> Slides:
        """Lay out the windows, once the op's shape rule has accepted the input's shape."""
        x = TensorSpec(shape, weights.dtype)
        shape_rules.infer(descriptor, specs | {"x": x})
        sizes = [size for size, axis in zip(shape, formats[0], strict=True) if axis not in "NC"]
        reading = nd4j_windows if cls in by_format else windows_of
        return slides_of(reading, kernel, tuple(sizes), **window)

    if cls in by_format:
        formats = options["data_format"], options["weights_format"]
        groups = None if cls is catalogue.ops.DepthwiseConv2d else 1
    else:
        spatial = "xyz"[: len(weights.shape) - 2]
        formats, groups = (f"NC{spatial}", f"OI{spatial}"), options["groups"]
    if len(formats[1]) != len(weights.shape):
        return None
    return options, Layer(formats, functools.lru_cache(8)(slides), groups)
