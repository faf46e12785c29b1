"""The formats of a convolution's weights, and resizing as matrix products."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from .calls import called_with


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
        letter: (tools.constant(sizes[letter]) - 1) * dilation
        for letter, dilation in zip("HW", arguments["dilation"], strict=True)
    }
    paddings = [[spans.get(letter, 0), 0] for letter in arguments["data_format"]]
    op = op.replace(x=catalogue.nn.pad(arguments["x"], paddings), padding_mode="valid", padding=0)
    return tools.built(op) if (form := with_usual_weights(op)) is None else form


def resize_by_products(op: Op, x: Variable, size: Any) -> Variable:
    """Every method is linear along each axis, so resizing a unit matrix gives its weights."""
    if x.shape is None or None in x.shape[-3:-1] or op.arguments.get("preserve_aspect_ratio"):
        tools.refuse("only a run can tell the size of its images")
    dtype = op.output_specs()[0].dtype
    height, width = tools.constant(size)
    rows, columns = (np.eye(count or 0, dtype=x.dtype) for count in x.shape[-3:-1])
    spare = 1 if x.shape[-3:-1] == (height, width) else 2  # only an unchanged size is a mere copy
    (down,) = catalogue.execute(op.replace(x=rows[None, :, None], size=(height, spare)))
    (across,) = catalogue.execute(op.replace(x=columns[None, None], size=(spare, width)))
    planes = catalogue.base.permute(tools.tensor(x, dtype), [*range(len(x.shape) - 3), -1, -3, -2])
    resized: Variable = down[0, :, 0] @ (planes @ across[0, 0].T)
    return catalogue.base.permute(resized, [*range(len(x.shape) - 3), -2, -1, -3])
