"""Convolution and pooling. TensorFlow gives each option for all axes, batch and channels too."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....transforms.gradients import or_zeros, pull_back
from ...conversion import tools

_Item = TypeVar("_Item")


def _spatial(items: Sequence[_Item], data_format: str) -> list[_Item]:
    if len(items) != len(data_format):
        tools.refuse(f"{list(items)} does not have a value for each axis of {data_format}")
    return [item for item, letter in zip(items, data_format, strict=True) if letter not in "NC"]


def _steps(values: Sequence[int], data_format: str) -> list[int]:
    steps = _spatial(values, data_format)
    if (values[0], values[data_format.index("C")]) != (1, 1):
        tools.refuse(f"{list(values)} must have 1 for the batch and for the channels")
    return steps


def _options(
    strides: Sequence[int], padding: str, data_format: str, dilations: Sequence[int] | None = None
) -> dict[str, Any]:
    return {
        "dilation": 1 if dilations is None else _steps(dilations, data_format),
        "stride": _steps(strides, data_format),
        "padding_mode": "same" if padding == "SAME" else "valid",
        "data_format": data_format,
    }


def _padded(x: Variable, paddings: Sequence[int], value: float = 0) -> Variable:
    return catalogue.nn.pad(x, np.reshape(paddings, (-1, 2)), value) if any(paddings) else x


def _group_count(channels: int | None, filter: Variable) -> int:
    """A filter with fewer input channels than the images have is one for each group."""
    own = filter.shape[-2] if filter.shape else None
    return channels // own if channels and own else 1


def convolved(
    x: Variable,
    filter: Variable,
    strides: list[int],
    dilations: list[int],
    padding: str,
    data_format: str,
    explicit_paddings: Sequence[int] = (),
) -> Variable:
    convolve = catalogue.cnn.conv2d if len(data_format) == 4 else catalogue.cnn.conv3d
    options = _options(strides, padding, data_format, dilations)
    x, axis = _padded(x, explicit_paddings), data_format.index("C")
    groups = _group_count(x.spec.dims(len(data_format), "its input")[axis], filter)
    if groups <= 1:
        return convolve(x, filter, **options)
    last = len(data_format) - 1
    spatial = [at for at, letter in enumerate(data_format) if letter not in "NC"]
    order = [0, axis, *spatial]
    del options["data_format"]
    weights = catalogue.base.permute(filter, [last, last - 1, *range(last - 1)])
    y = catalogue.cnn.conv_nd(catalogue.base.permute(x, order), weights, groups=groups, **options)
    return catalogue.base.permute(y, np.argsort(order))


def depthwise(
    x: Variable,
    filter: Variable,
    strides: list[int],
    dilations: list[int],
    padding: str,
    explicit_paddings: list[int],
    data_format: str,
) -> Variable:
    options = _options(strides, padding, data_format, dilations)
    return catalogue.cnn.depthwise_conv2d(_padded(x, explicit_paddings), filter, **options)


def transposed(
    sizes: Variable,
    filter: Variable,
    x: Variable,
    strides: list[int],
    dilations: list[int],
    padding: str,
    data_format: str,
    explicit_paddings: Sequence[int] = (),
) -> Variable:
    """`sizes` is the result's shape, or only its height and width."""
    spread = catalogue.legacy.deconv2d_tf if len(data_format) == 4 else catalogue.legacy.deconv3d_tf
    options = _options(strides, padding, data_format, dilations)
    if sizes.shape == (2,):
        others = {"N": catalogue.base.size_at(x, 0), "C": catalogue.base.size_at(filter, -2)}
        sizes = tools.vector(others.get(letter, sizes) for letter in data_format.replace("W", ""))
    if not any(explicit_paddings):
        return spread(tools.option(sizes), filter, x, **options)
    before, after = np.reshape(explicit_paddings, (-1, 2)).T
    whole = spread(tools.option(sizes + (before + after)), filter, x, **options)
    return catalogue.base.slice(whole, before, tools.option(sizes))


def averaged(
    x: Variable, ksize: list[int], strides: list[int], padding: str, data_format: str
) -> Variable:
    pool = catalogue.cnn.avgpool2d if len(data_format) == 4 else catalogue.cnn.avgpool3d
    return pool(x, _steps(ksize, data_format), **_options(strides, padding, data_format))


def greatest(
    x: Variable,
    ksize: list[int],
    strides: list[int],
    padding: str,
    data_format: str,
    explicit_paddings: Sequence[int] = (),
) -> Variable:
    if data_format == "NHWC" and ksize[:3] == [1, 1, 1] and ksize[3:] == strides[3:] != [1]:
        # Over channels alone, in windows that do not overlap.
        *sizes, channels = tools.sizes_of(x)
        windows = catalogue.base.reshape(x, tools.option([*sizes, channels // ksize[3], ksize[3]]))
        return catalogue.math.reduce_max(windows, -1)
    pool = catalogue.cnn.maxpool2d if len(data_format) == 4 else catalogue.cnn.maxpool3d
    x = _padded(x, explicit_paddings, -np.inf if tools.is_float(x) else np.iinfo(x.dtype).min)
    return pool(x, _steps(ksize, data_format), **_options(strides, padding, data_format))


def pulled_back(grad: Variable, y: Variable, x: Variable) -> Variable:
    """The gradient of `x`, given that of `y`."""
    if not tools.is_float(x):
        tools.refuse(f"it takes floats, not {x.dtype}")
    nodes = list(tools.program().block.nodes)
    return or_zeros(pull_back(nodes, [(y, grad)], [x]), [x])[0]
