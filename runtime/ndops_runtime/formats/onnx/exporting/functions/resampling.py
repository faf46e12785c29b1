"""Resize and recolor images, with the kernels' own geometry and weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.image.resize_nd import find_stretches
from .....ops.eager_execution import execute
from .....ops.op import Op
from ....conversion import tools
from . import onnx

_AXES = (-3, -2)


def resize_last_axes(
    x: Variable,
    size: Sequence[int] | Variable | None,
    scales: Any,
    axis: Sequence[int] | None,
    method: str,
    coordinates: str,
    **others: object,
) -> Any:
    """One Resize, for what onnxruntime's can do: the last two axes of images."""
    tools.require(not any(others.values()), "it needs no region, antialias or exclude_outside")
    sizes = tools.sizes_of(x)
    changes = list(
        find_stretches(sizes, {"size": size, "scales": scales, "axis": axis, "region": None})
    )
    tools.require(all(change.axis >= 2 for change in changes), "only the last two axes change")
    factors: list[Any] = [1.0] * len(sizes)
    for change in changes:
        sizes[change.axis], factors[change.axis] = change.new, change.scale
    given = (tools.vector(factors, np.float32), None) if size is None else (None, sizes)
    return onnx.Resize(x, None, *given, mode=method, coordinate_transformation_mode=coordinates)


def resize_by_matrices(op: Op) -> Variable:
    """Any method, for known sizes. Resizing an identity matrix shows the weights of an axis."""
    x = op.arguments["x"]
    olds, news = ((shape or (None,) * 3)[-3:-1] for shape in (x.shape, op.output_specs()[0].shape))
    tools.require(None not in (*olds, *news), "the old and new sizes are known before a run")
    x = x if x.dtype == np.float64 else tools.tensor(x, np.float32)
    changes = {"preserve_aspect_ratio": False} if "preserve_aspect_ratio" in op.arguments else {}
    for axis, old, new in zip(_AXES, olds, news, strict=True):
        (weights,) = execute(op.replace(x=np.eye(old or 0)[:, None], size=(new, 1), **changes))
        product = tools.moved_axis(x, axis, -1) @ tools.tensor(weights[:, 0].T, x.dtype)
        x = tools.moved_axis(product, -1, axis)
    return tools.tensor(x)


def color_weights(op: Op) -> Any:
    """For each channel that a linear change of colors gives, the weights of the three it takes."""
    (of_pure_colors,) = execute(op.replace(x=np.eye(3), axis=-1))
    return of_pure_colors.T.tolist()
