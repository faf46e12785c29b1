"""Resize, crop and recolor images, whose last axes are height, width and channels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.image.resize_nd import find_stretches
from .....ops.catalogue import catalogue
from .....ops.eager_execution import execute
from .....ops.op import Op
from ....conversion import tools
from . import arithmetic, onnx
from .shapes import Sizes, entries, listed
from .windows import moved

_AXES = (-3, -2)


def _positions(old: Variable, new: Variable, coordinates: str, align_corners: bool) -> Variable:
    """Where the new pixels lie among the old, rounded in float32 as the kernels do."""
    gaps = tools.tensor((new > 1) & align_corners, np.int64)
    scale = tools.tensor(old - gaps, np.float32) / tools.tensor(new - gaps, np.float32)
    steps = tools.tensor(catalogue.base.range(new), np.float32) + (coordinates != "asymmetric") / 2
    return tools.tensor(steps * scale - (coordinates == "half_pixel") / 2, np.float64)


def _inside(pixels: Variable, size: Variable) -> Variable:
    return tools.tensor(onnx.Clip(tools.tensor(pixels, np.int64), 0, size - 1))


def nearest(
    x: Variable, size: Sizes, coordinates: str, align_corners: bool, rounding: str
) -> Variable:
    offset = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(rounding, 0)
    whole = (
        catalogue.math.floor if rounding in ("floor", "round_prefer_ceil") else catalogue.math.ceil
    )
    news = [tools.tensor(new, np.int64) for new in entries(size)]
    olds = [catalogue.base.size_at(x, axis) for axis in _AXES]
    is_same = catalogue.math.all(catalogue.math.equals(tools.vector(olds), listed(size)))
    for axis, old, new in zip(_AXES, olds, news, strict=True):
        pixels = _inside(whole(_positions(old, new, coordinates, align_corners) + offset), old)
        x = catalogue.base.gather(
            x, catalogue.base.select(is_same, catalogue.base.range(new), pixels), axis
        )
    return x


def linear(x: Variable, size: Sizes, coordinates: str, align_corners: bool) -> Variable:
    x = arithmetic.at_least_single(x)
    if x.ndim == 4 and x.dtype != np.float64 and x.shape and x.shape[-1]:
        images, mode = moved(x, "NHWC", "NCHW"), "align_corners" if align_corners else coordinates
        sizes = [catalogue.base.shape_of(images)[:2], listed(size)]
        options = {"mode": "linear", "coordinate_transformation_mode": mode}
        return moved(onnx.Resize(images, None, None, sizes, **options), "NCHW", "NHWC")
    for axis, new in zip(_AXES, entries(size), strict=True):
        old = catalogue.base.size_at(x, axis)
        positions = _positions(old, tools.tensor(new, np.int64), coordinates, align_corners)
        below = catalogue.math.floor(positions)
        share = tools.tensor(positions - below, x.dtype).reshape([-1] + [1] * (-axis - 1))
        first, second = (
            catalogue.base.gather(x, _inside(at, old), axis) for at in (below, below + 1)
        )
        x = _between(first, second, share)
    return x


def interpolated(
    x: Variable,
    size: Sizes | None,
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


def _between(first: Variable, second: Variable, share: Variable) -> Variable:
    return first + (second - first) * share


def by_matrices(op: Op) -> Variable:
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


def recolored(op: Op) -> Variable:
    """A linear change of colors. Its weights show in what it makes of the three pure ones."""
    x, axis = op.arguments["x"], op.arguments["axis"]
    (weights,) = execute(op.replace(x=np.eye(3), axis=-1))
    channels = catalogue.base.split(tools.tensor(x), 3, axis)
    mixes = [
        catalogue.math.merge_add(
            [one * float(weight) for one, weight in zip(channels, column, strict=True)]
        )
        for column in weights.T
    ]
    return catalogue.base.concat(mixes, axis)


def crops(
    x: Variable,
    boxes: Variable,
    box_indices: Variable,
    size: Sizes,
    method: str,
    extrapolation_value: float,
) -> Any:
    corners = tools.tensor(boxes, np.float64)
    height, width, channels = (catalogue.base.size_at(x, axis) for axis in (1, 2, 3))
    rows, columns = (
        _samples(corners[:, at], corners[:, at + 2], old, tools.tensor(new, np.int64), method)
        for at, (old, new) in enumerate(zip((height, width), entries(size), strict=True))
    )
    rows, columns = [part[:, :, None] for part in rows], [part[:, None] for part in columns]
    is_mixed = method != "nearest"
    values = arithmetic.at_least_single(x) if tools.is_float(x) else tools.tensor(x, np.float64)
    pixels = (values if is_mixed else x).reshape(tools.vector([-1, channels]))
    starts = tools.tensor(box_indices, np.int64)[:, None, None] * height

    def line(row: Variable) -> Variable:
        left, right = (
            catalogue.base.gather(pixels, (starts + row) * width + at) for at in columns[:2]
        )
        return (
            _between(left, right, tools.tensor(columns[2], left.dtype)[..., None])
            if is_mixed
            else left
        )

    found = line(rows[0])
    if is_mixed:
        found = _between(found, line(rows[1]), tools.tensor(rows[2], found.dtype)[..., None])
        found = found if tools.is_float(x) else onnx.Round(found)
    return onnx.Where((rows[3] & columns[3])[..., None], found, extrapolation_value)


def _samples(
    start: Variable, end: Variable, old: Variable, new: Variable, method: str
) -> list[Variable]:
    """For each box and step: the two nearest pixels, the second's share, and if it is inside."""
    along = onnx.Where(new > 1, catalogue.base.linspace(0.0, 1.0, new, dtype=np.float64), 0.5)
    positions = (start[:, None] * (1 - along) + end[:, None] * along) * (old - 1)
    rounded = tools.tensor(positions, np.float32)
    is_inside = (rounded >= 0) & (rounded <= old - 1)
    if method == "nearest":
        positions = catalogue.math.floor(tools.tensor(rounded, np.float64) + 0.5)
    positions = onnx.Clip(onnx.Where(is_inside, positions, 0), 0, old - 1)
    below, above = catalogue.math.floor(positions), catalogue.math.ceil(positions)
    return [
        tools.tensor(below, np.int64),
        tools.tensor(above, np.int64),
        positions - below,
        is_inside,
    ]
