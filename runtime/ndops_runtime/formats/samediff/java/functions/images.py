"""The matrices by which a product resizes an image."""

from __future__ import annotations

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....values.types import Array
from ....conversion import tools


def axis_weights(op: Op, x: Variable, size: object) -> tuple[Array, Array]:
    """Every method is linear along each axis, so resizing a unit matrix gives its weights."""
    if x.shape is None or None in x.shape[-3:-1] or op.arguments.get("preserve_aspect_ratio"):
        tools.refuse("only a run can tell the size of its images")
    height, width = tools.constant(size)
    rows, columns = (np.eye(count or 0, dtype=x.dtype) for count in x.shape[-3:-1])
    spare = 1 if x.shape[-3:-1] == (height, width) else 2  # only an unchanged size is a mere copy
    (down,) = catalogue.execute(op.replace(x=rows[None, :, None], size=(height, spare)))
    (across,) = catalogue.execute(op.replace(x=columns[None, None], size=(spare, width)))
    return down[0, :, 0], across[0, 0].T
