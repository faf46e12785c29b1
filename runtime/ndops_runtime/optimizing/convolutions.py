"""Give each convolution filters that are prepared once, with a following batch norm folded in."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ..ir.nodes import Node
from ..ir.variable import Kind, Variable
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


class _Prepared:
    """A layer's filters, with the statistics of any batch norm folded in."""

    @np.errstate(all="ignore")
    def __init__(self, layer: _Layer, weights: Array, bias: Array | None, *statistics: Any) -> None:
        self._parameters = weights, bias, statistics  # so that no other array can take their ids
        groups = layer.groups or weights.shape[layer.weights_format.index("I")]
        weights = (to_standard if layer.groups else channel_filters)(weights, layer.weights_format)
        if statistics:
            mean, variance, gamma, beta = statistics
            factors = (1 if gamma is None else gamma) / np.sqrt(variance + layer.epsilon)
            if np.isfinite(factors).all():  # infinite taps of both signs would add up to NaN
                weights = weights * factors.reshape(-1, *[1] * (weights.ndim - 1))
                centred = -mean if bias is None else bias.reshape(-1) - mean
                bias, statistics = centred * factors + (0 if beta is None else beta), ()
        self.filters = Filters(weights, bias, groups, True, layer.kinds == {"constant"})
        self.unfolded = statistics
        """The batch norm's statistics, if it could not be folded in after all."""


# Constants and weights are replaced and never written to, so a new id shows that one has changed.
# All plans share the prepared filters, which live as long as some layer has them as its latest.
_prepared = weakref.WeakValueDictionary[Hashable, _Prepared]()


class _Layer:
    """A convolution's options, and the filters for the parameters that it last had."""

    def __init__(
        self,
        call: ops.Op,
        options: Mapping[str, Any],
        epsilon: float,
        kinds: set[Kind],
        feeds_groups: bool,
    ) -> None:
        """`options` are what `_convolution` gives, and `kinds` are those of the parameters."""
        self._descriptor, self._feeds_groups = call.descriptor, feeds_groups
        self._specs = binding.for_rule(call.descriptor, ops.arguments_of(call))
        self._window = {name: options[name] for name in _WINDOW.split()}
        self._data_format, self.weights_format = options["data_format"], options["weights_format"]
        self.groups, self.epsilon, self.kinds = options["groups"], epsilon, kinds
        self._slides = functools.lru_cache(8)(self._lay_out_windows)
        self._latest: _Prepared | None = None

    def convolve(self, x: Array, *parameters: Any) -> Array:
        """`parameters` are the weights and the bias, then the statistics of any batch norm."""
        key = (self.weights_format, self.groups, self.epsilon, *map(id, parameters))
        found = _prepared.get(key) or _Prepared(self, *parameters)
        if found is not self._latest and self.kinds <= {"constant", "variable"}:
            self._latest = _prepared[key] = found
        slides = self._slides(found.filters.weights.shape[2:], x.shape)
        x = to_standard(x, self._data_format)
        y = found.filters.convolve(x, slides, self._wants_channels_last(x, slides))
        if found.unfolded:
            mean, variance, gamma, beta = found.unfolded
            y = batch_norm(y, mean, variance, gamma, beta, (1,), self.epsilon)
        return from_standard(y, self._data_format)

    def _lay_out_windows(self, kernel: Ints, shape: Ints) -> Slides:
        """Lay out the windows, once the op's shape rule has accepted the input's shape."""
        x = TensorSpec(shape, self._specs["x"].dtype)
        shape_rules.infer(self._descriptor, self._specs | {"x": x})
        pairs = zip(shape, self._data_format, strict=True)
        sizes = tuple(size for size, axis in pairs if axis not in "NC")
        reading = nd4j_windows if "data_format" in self._specs else windows_of
        return slides_of(reading, kernel, sizes, **self._window)

    def _wants_channels_last(self, x: Array, slides: Slides) -> bool:
        """Choose the layout of the result.

        Most ops are fastest with the channels last, but a grouped convolution of large images is
        fastest with the channels first.
        """
        if self.groups != 1:
            return is_channels_last(x)
        return not self._feeds_groups or math.prod(window_counts(slides)) < _LARGE_PLANE


def fuse_convolution(copier: Pass, node: Node) -> Sequence[Variable] | None:
    output = node.outputs[0]
    norm = made_by(output, catalogue.ops.BatchNorm, "gamma beta axis epsilon")
    convolved = norm.get("x", output)
    found = _convolution(convolved)
    if not found:
        return None
    parameters, data_format = [found["weights"], found["bias"]], found["data_format"]
    if norm:
        axes = (len(data_format) - 1,) if norm["axis"] is None else norm["axis"]
        if axes != (data_format.index("C"),) or not copier.sole_user(convolved):
            return None
        parameters += [norm[name] for name in _STATISTICS]
    if any(one is not None and one.spec.size is None for one in parameters):
        return None  # only the plain ops check a size that a run tells
    kinds = {one.kind for one in parameters if one is not None}
    epsilon = norm.get("epsilon", 0.0)
    layer = _Layer(convolved.node.call, found, epsilon, kinds, _feeds_groups(copier, output))
    inputs = copier.copies(found["x"], *parameters)
    return copier.add(Fused("Convolution", layer.convolve, inputs), output.spec)


def _feeds_groups(copier: Pass, value: Variable, steps: int = 4) -> bool:
    """Whether only grouped convolutions of stride 1 read it, perhaps after an activation."""

    def leads_there(user: Node | None) -> bool:
        if user is None or len(user.outputs) != 1:
            return False
        if user.call.descriptor.elements_from == "elementwise":
            return steps > 0 and _feeds_groups(copier, user.outputs[0], steps - 1)
        found = _convolution(user.outputs[0])
        return bool(found) and found["groups"] != 1 and max(found["stride"]) == 1

    return all(map(leads_there, copier.users(value)))


def _convolution(value: Variable) -> dict[str, Any]:
    """If a convolution computes the value, return its arguments, and else an empty dict.

    Whatever the op, they include the formats and `groups`. That is None for `depthwise_conv2d`,
    whose weights have an order of their own.
    """
    classes, reads = catalogue.ops, f"bias {_WINDOW} data_format weights_format groups"
    ordinary = classes.ConvNd, classes.Conv1d, classes.Conv2d, classes.Conv3d
    cls = type(value.node.call) if value.node else None
    if cls is None or cls not in (*ordinary, classes.DepthwiseConv2d):
        return {}
    found = made_by(value, cls, reads)
    if not found or not found["weights"].spec.size:
        return {}
    spatial = "xyz"[: found["weights"].ndim - 2]
    defaults = {
        "data_format": f"NC{spatial}",
        "weights_format": f"OI{spatial}",
        "groups": 1 if cls in ordinary else None,
    }
    found = defaults | found
    return found if len(found["weights_format"]) == found["weights"].ndim else {}
