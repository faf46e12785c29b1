"""Convolutions, pooling and resizing."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....core.op import Op
from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools
from .common import again, plain


def with_usual_weights(op: Op) -> Any:
    """Java's gradients take the weights to be in the first of their formats."""
    arguments = op.arguments
    parameters = {parameter.name: parameter for parameter in op.descriptor.parameters}
    own, usual = arguments["weights_format"], parameters["weights_format"].choices[0]
    if own == usual:
        return None
    weights = stock.base.permute(arguments["weights"], [own.index(letter) for letter in usual])
    return again(op, weights=weights, weights_format=usual)


def with_causal_padding(op: Op) -> Any:
    """The padding of the mode "causal", as a node of its own."""
    arguments = op.arguments
    sizes = dict(zip(arguments["weights_format"], arguments["weights"].shape or (), strict=True))
    spans = {
        letter: (sizes[letter] - 1) * dilation
        for letter, dilation in zip("HW", arguments["dilation"], strict=True)
    }
    paddings = [[spans.get(letter, 0), 0] for letter in arguments["data_format"]]
    return again(op, x=stock.nn.pad(arguments["x"], paddings), padding_mode="valid", padding=0)


def resize_images(
    x: Variable, size: Any, method: Any, align_corners: bool, preserve_aspect_ratio: bool
) -> Variable:
    if preserve_aspect_ratio or not isinstance(method, str):
        tools.refuse("only a run can tell its size or its method")
    name = "resize_nearest_neighbor" if method == "nearest" else f"resize_{method}"
    resize = getattr(stock.image, name)
    images = x if tools.rank_of(x) == 4 else x[None]
    resized: Variable = resize(images, size, align_corners=align_corners)
    return resized if x.ndim == 4 else resized[0]


def resized(op: Op, x: Variable, size: Any) -> Any:
    """Java takes a batch of images, and a size of int32."""
    if op.arguments.get("preserve_aspect_ratio"):
        tools.refuse("it misplaces the pixels when it keeps the aspect ratio")
    if 1 in (x.shape or ())[-3:-1]:
        return resize_by_products(op, x, size)  # Java fails on an axis of one pixel
    size = tools.tensor(size, np.int32) if isinstance(size, Variable) else size
    return again(op, x=x[None], size=size)[0] if x.ndim == 3 else again(op, size=size)


def resize_by_products(op: Op, x: Variable, size: Any) -> Variable:
    """Every method is linear along each axis, so resizing a unit matrix gives its weights."""
    if x.shape is None or None in x.shape[-3:-1] or op.arguments.get("preserve_aspect_ratio"):
        tools.refuse("only a run can tell the size of its images")
    dtype = op.output_specs()[0].dtype
    height, width = plain(size)
    rows, columns = (np.eye(count or 0, dtype=x.dtype) for count in x.shape[-3:-1])
    spare = 1 if x.shape[-3:-1] == (height, width) else 2  # only an unchanged size is a mere copy
    (down,) = stock.execute(op.replace(x=rows[None, :, None], size=(height, spare)))
    (across,) = stock.execute(op.replace(x=columns[None, None], size=(spare, width)))
    planes = stock.base.permute(tools.tensor(x, dtype), [*range(len(x.shape) - 3), -1, -3, -2])
    resized = down[0, :, 0] @ (planes @ across[0, 0].T)
    return stock.base.permute(resized, [*range(len(x.shape) - 3), -2, -1, -3])
