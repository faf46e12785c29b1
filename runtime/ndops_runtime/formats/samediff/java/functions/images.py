"""Convolutions, pooling and resizing."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from .calls import called_with, plain


def with_usual_weights(op: Op) -> Any:
    """Transpose the weights to their default format, which Java's gradients assume."""
    own = op.arguments["weights_format"]
    usual = op.descriptor.parameter("weights_format").choices[0]
    if own == usual:
        return None
    weights = catalogue.base.permute(
        op.arguments["weights"], [own.index(letter) for letter in usual]
    )
    return called_with(op, weights=weights, weights_format=usual)


def depthwise_conv2d(op: Op) -> Any:
    """The padding of the mode "causal" becomes a node of its own."""
    arguments = op.arguments
    if arguments["padding_mode"] != "causal":
        return with_usual_weights(op)
    sizes = dict(
        zip(arguments["weights_format"], tools.sizes_of(arguments["weights"]), strict=True)
    )
    spans = {
        letter: (plain(sizes[letter]) - 1) * dilation
        for letter, dilation in zip("HW", arguments["dilation"], strict=True)
    }
    paddings = [[spans.get(letter, 0), 0] for letter in arguments["data_format"]]
    op = op.replace(x=catalogue.nn.pad(arguments["x"], paddings), padding_mode="valid", padding=0)
    return tools.built(op) if (form := with_usual_weights(op)) is None else form


def refuse_empty_windows(op: Op) -> Any:
    """Java reads and writes outside the image for a window that lies wholly in the padding."""
    given = op.arguments
    if given["padding_mode"] == "valid":
        options = (plain(given[name]) for name in ("kernel_size", "dilation", "padding"))
        sizes, dilations, paddings = map(np.array, options)
        if np.any(paddings > (sizes - 1) * dilations):
            tools.refuse("it mishandles a window that holds only padding")


def resize_images(
    x: Variable, size: Any, method: Any, align_corners: bool, preserve_aspect_ratio: bool
) -> Variable:
    if preserve_aspect_ratio or not isinstance(method, str):
        tools.refuse("only a run can tell its size or its method")
    name = "resize_nearest_neighbor" if method == "nearest" else f"resize_{method}"
    resize = getattr(catalogue.image, name)
    images = x if tools.rank_of(x) == 4 else x[None]
    resized: Variable = resize(images, size, align_corners=align_corners)
    return resized if x.ndim == 4 else resized[0]


def resized(op: Op, x: Variable, size: Any) -> Any:
    """Java takes a batch of images, and a size of int32."""
    if op.arguments.get("preserve_aspect_ratio"):
        tools.refuse("it misplaces the pixels when it keeps the aspect ratio")
    if op.op_name == "resize_bicubic" or op.arguments.get("align_corners"):
        return resize_by_products(op, x, size)  # Java fails on an axis of one or two pixels
    size = tools.tensor(size, np.int32) if isinstance(size, Variable) else size
    return called_with(op, x=x[None], size=size)[0] if x.ndim == 3 else called_with(op, size=size)


def resize_by_products(op: Op, x: Variable, size: Any) -> Variable:
    """Every method is linear along each axis, so resizing a unit matrix gives its weights."""
    if x.shape is None or None in x.shape[-3:-1] or op.arguments.get("preserve_aspect_ratio"):
        tools.refuse("only a run can tell the size of its images")
    dtype = op.output_specs()[0].dtype
    height, width = plain(size)
    rows, columns = (np.eye(count or 0, dtype=x.dtype) for count in x.shape[-3:-1])
    spare = 1 if x.shape[-3:-1] == (height, width) else 2  # only an unchanged size is a mere copy
    (down,) = catalogue.execute(op.replace(x=rows[None, :, None], size=(height, spare)))
    (across,) = catalogue.execute(op.replace(x=columns[None, None], size=(spare, width)))
    planes = catalogue.base.permute(tools.tensor(x, dtype), [*range(len(x.shape) - 3), -1, -3, -2])
    resized: Variable = down[0, :, 0] @ (planes @ across[0, 0].T)
    return catalogue.base.permute(resized, [*range(len(x.shape) - 3), -2, -1, -3])


def avgpool2d_bp(op: Op, x: Variable, grad_output: Variable) -> Variable:
    """Each window's share of the gradient goes to all of its elements."""
    given = op.arguments
    if given["padding_mode"] != "valid":
        tools.refuse("ndops knows another form of it only in the mode 'valid'")
    window = {name: given[name] for name in ("stride", "padding", "dilation", "padding_mode")}
    if given["data_format"] == "NHWC":
        x, grad_output = (catalogue.base.permute(one, (0, 3, 1, 2)) for one in (x, grad_output))
    is_inside = catalogue.cnn.im2col(catalogue.base.ones_like(x), given["kernel_size"], **window)
    counted = is_inside if given["divisor"] == "elements" else catalogue.base.ones_like(is_inside)
    shares = is_inside * grad_output[:, :, None, None]
    if given["divisor"] != "one":
        shares /= catalogue.math.maximum(
            catalogue.math.reduce_sum(counted, (2, 3), keepdims=True), 1
        )
    grad = catalogue.grad.im2col_bp(x, shares, given["kernel_size"], **window)
    return catalogue.base.permute(grad, (0, 2, 3, 1)) if given["data_format"] == "NHWC" else grad
