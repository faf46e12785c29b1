"""Resize any axes by interpolation, with ONNX's conventions.

A *tap* is an old pixel that a new pixel reads, with its weight. The taps are computed with the
catalogue's ops, so the same code gives arrays to the kernel and nodes to the definition.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import FLOAT32, FLOAT64, INT64, is_float
from ...values.specs import Size, TensorSpec, one_axis
from ...values.types import Array, DType, Symbolic
from ..arguments.checks import check_size, check_unused
from ..arguments.sizes import check_growth, sizes_of
from ..numerics.blocks import LARGE_BLOCK
from ..numerics.precision import in_float32
from ..windows.geometry import run_cached_rule
from .resize_weights import Taps, cached_matrices, resample_axis

if TYPE_CHECKING:
    from ...ir.variable import Variable


_PER_AXIS = ("size", "scales", "region", "axis")


def _are_plain(*numbers: object) -> bool:
    return not any(isinstance(number, Symbolic) for number in numbers)


class Stretch(NamedTuple):
    """How one axis changes. Each number but the axis may be a Variable."""

    axis: int
    old: Any
    new: Any
    scale: Any
    """None stands for `new / old`."""
    region: tuple[Any, Any] | None

    @property
    def is_idle(self) -> bool:
        pairs = [(self.old, self.new), *zip(self.region or (), (0, 1), strict=False)]
        pairs += [] if self.scale is None else [(self.scale, 1)]
        return all(a is b or (_are_plain(a, b) and a == b) for a, b in pairs)

    def factor(self, dtype: DType) -> Any:
        cast = catalogue.base.cast
        if self.scale is None:
            return cast(self.new, dtype) / cast(self.old, dtype)
        return cast(self.scale, dtype)

    def positions(self, coordinates: str, dtype: DType) -> Any:
        """Where each new pixel lies among the old."""
        cast, select = catalogue.base.cast, catalogue.base.select
        old, new, scale = cast(self.old, dtype), cast(self.new, dtype), self.factor(dtype)
        steps = cast(catalogue.base.range(0, self.new, dtype=INT64), dtype)
        if self.region or coordinates == "align_corners":
            start, end = (cast(edge, dtype) for edge in self.region or (0, 1))
            offsets = steps * (end - start) * (old - 1) / catalogue.math.maximum(new - 1, 1)
            lone = (end - start) * (old - 1) / 2 if self.region else 0
            return start * (old - 1) + select(new > 1, offsets, lone)
        if coordinates == "asymmetric":
            return steps / scale
        centres = (steps + 0.5) / scale
        if coordinates == "half_pixel_nn":
            return select(catalogue.math.equals(scale, 1), steps, centres)
        if coordinates == "half_pixel_symmetric":
            return (old - new / scale) / 2 + centres - 0.5
        if coordinates == "pytorch_half_pixel":
            return select(new > 1, centres - 0.5, 0)
        return centres - 0.5


def _length(values: Any) -> Size:
    spec = values.spec if isinstance(values, Symbolic) else values
    return spec.size if isinstance(spec, TensorSpec) else len(spec)


def _axes(rank: int, values: Mapping[str, Any]) -> list[int] | None:
    """The axes that change, or None if only a run can tell how many there are."""
    given = {name: values[name] for name in _PER_AXIS if values[name] is not None}
    if "size" not in given and "scales" not in given:
        raise ValueError("it needs a size or scales")
    lengths = {name: _length(listed) for name, listed in given.items()}
    counts = {n / (2 if name == "region" else 1) for name, n in lengths.items() if n is not None}
    if len(counts) > 1:
        raise ValueError(f"the lengths {lengths} disagree: an axis takes 1 number, or 2 of region")
    if not counts:
        return None
    axes = [one_axis(axis, rank) for axis in given.get("axis") or range(-int(counts.pop()), 0)]
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis {given['axis']} names an axis twice")
    return axes


def _scaled_size(old: Any, scale: Any) -> Any:
    # In float32, as models store their scales: 10 times 0.7 is then 7, not just below it.
    product = catalogue.base.cast(old, FLOAT32) * catalogue.base.cast(scale, FLOAT32)
    return (
        catalogue.base.cast(product, INT64)
        if isinstance(product, Symbolic)
        else math.floor(product)
    )


def _items(values: Any, count: int) -> Sequence[Any]:
    if not isinstance(values, (TensorSpec, Symbolic)):
        return values or (None,) * count
    spec = values if isinstance(values, TensorSpec) else values.spec
    told = spec.elements or (None,) * count
    if isinstance(values, TensorSpec):
        return told
    flat = catalogue.base.reshape(values, -1)
    return [flat[at] if item is None else item for at, item in enumerate(told)]


def find_stretches(sizes: Sequence[Any], values: Mapping[str, Any]) -> Iterator[Stretch]:
    axes = _axes(len(sizes), values)
    if axes is None:
        raise ValueError("the number of axes that it resizes must be known")
    news, scales = (_items(values[name], len(axes)) for name in ("size", "scales"))
    edges = _items(values["region"], 2 * len(axes))
    for at, (axis, new, scale) in enumerate(zip(axes, news, scales, strict=True)):
        if new is None:
            is_kept = isinstance(scale, float) and scale == 1
            new = sizes[axis] if is_kept else _scaled_size(sizes[axis], scale)
        region = None if edges[at] is None else (edges[at], edges[at + len(axes)])
        stretch = Stretch(axis, sizes[axis], new, scale, region)
        if not stretch.is_idle:
            yield stretch


def cubic_weights(distances: Any, coefficient: float) -> Any:
    """Weigh each distance by Keys's cubic convolution kernel."""
    near = ((coefficient + 2) * distances - (coefficient + 3)) * distances * distances + 1
    far = (((distances - 5) * distances + 8) * distances - 4) * coefficient
    return catalogue.base.select(distances < 1, near, catalogue.base.select(distances < 2, far, 0))


def taps_of(stretch: Stretch, values: Mapping[str, Any]) -> Taps:
    """Find the taps along one axis, with their pixels clipped to the image.

    A new pixel that lies outside the image, as part of a `region`, gets weights of 0.
    """
    base, ops, is_nearest = catalogue.base, catalogue.math, values["method"] == "nearest"
    # In the runtimes that models come from, the last bit of a float32 decides what is nearest.
    dtype = FLOAT32 if is_nearest else FLOAT64
    positions = base.reshape(stretch.positions(values["coordinates"], dtype), (-1, 1))
    last = base.cast(stretch.old, dtype) - 1
    if is_nearest:
        rounding = values["nearest_mode"]
        offset = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(rounding, 0)
        whole = ops.floor if rounding in ("floor", "round_prefer_ceil") else ops.ceil
        pixels, weights = whole(positions + offset), base.ones_like(positions)
    else:
        is_linear = values["method"] == "linear"
        shrink: Any = ops.minimum(stretch.factor(dtype), 1) if values["antialias"] else 1
        reach = base.cast(ops.ceil((1.0 if is_linear else 2.0) / shrink), INT64)
        offsets = base.cast(base.range(1 - reach, reach + 1, dtype=INT64), dtype)
        pixels = ops.floor(positions) + offsets[None]
        distances = abs(pixels - positions) * shrink
        if is_linear:
            weights = ops.maximum(1 - distances, 0)
        else:
            weights = cubic_weights(distances, values["cubic_coefficient"])
        if values["exclude_outside"]:
            weights = weights * base.cast((pixels >= 0) & (pixels <= last), dtype)
    if stretch.region:
        weights = weights * base.cast((positions >= 0) & (positions <= last), dtype)
    return Taps(base.cast(ops.minimum(ops.maximum(pixels, 0), last), INT64), weights)


def _steps(shape: tuple[int, ...], **options: Any) -> Sequence[tuple[int, Taps, Any]]:
    """List the axes in the order in which to resize them, each with its taps and their matrices."""
    # Shrinking goes first. Then the last axis does, since it is the slowest to work along.
    ordered = sorted(find_stretches(shape, options), key=lambda s: (s.new > s.old, -s.axis))
    return [(one.axis, taps := taps_of(one, options), cached_matrices(taps)) for one in ordered]


_remembered_steps = functools.lru_cache(16)(_steps)
"""On a small image, working out the taps costs more than applying them."""


@in_float32
def interpolate(x: Array, **options: Any) -> Array:
    spec = run_cached_rule(interpolate_specs, x, **options)
    check_size(spec)
    if not spec.size:
        return np.empty([size or 0 for size in spec.shape or ()], x.dtype)
    steps = _remembered_steps if max(x.size, spec.size) <= LARGE_BLOCK else _steps
    for axis, taps, matrix_of in steps(x.shape, **options):
        if options["method"] != "nearest":
            x = resample_axis(x, axis, taps, None, matrix_of)
            continue
        x = x.take(taps.pixels[:, 0], axis)
        x.swapaxes(0, axis)[taps.weights[:, 0] == 0] = np.zeros((), x.dtype)
    return x


def unused_options(method: str = "linear", region: object = None) -> dict[str, object]:
    """The defaults of the options that such a call does not read."""
    unused: dict[str, object] = {} if method == "cubic" else {"cubic_coefficient": -0.75}
    unused |= {} if region is None else {"coordinates": "half_pixel"}
    if method == "nearest":
        return unused | {"antialias": False}
    return unused | {"nearest_mode": "round_prefer_floor"}


interpolate_from_nd4j = unused_options


def interpolate_specs(x: TensorSpec, **values: Any) -> TensorSpec:
    method, region = values["method"], values["region"]
    circumstance = f"with the method {method!r}{'' if region is None else ' and a region'}"
    check_unused(unused_options(method, region), circumstance, **values)
    if method != "nearest" and not is_float(x.dtype):
        raise ValueError(f"the method {method!r} needs floats, not {x.dtype}")
    axes = None if x.shape is None else _axes(len(x.shape), values)
    if x.shape is None or axes is None:
        return TensorSpec(None if x.shape is None else (None,) * len(x.shape), x.dtype)
    shape = list(x.shape)
    news, scales = (_items(values[name], len(axes)) for name in ("size", "scales"))
    for axis, new, scale in zip(axes, news, scales, strict=True):
        if (scale is not None and not 2**-31 < scale < 2**31) or (new or 0) < 0:
            raise ValueError(f"axis {axis} cannot have the size {new} and the scale {scale}")
        if values["size"] is None and None not in (scale, shape[axis]):
            new = shape[axis] if scale == 1 else _scaled_size(shape[axis], scale)
        if new and shape[axis] == 0:
            raise ValueError(f"axis {axis} is empty, so it cannot grow")
        check_growth(shape[axis], new, "the size")
        shape[axis] = new
    return TensorSpec(tuple(shape), x.dtype)


def interpolate_definition(x: Variable, **values: Any) -> Variable:
    base, sizes = catalogue.base, sizes_of(x)
    for stretch in find_stretches(sizes, values):
        axis, (pixels, weights) = stretch.axis, taps_of(stretch, values)
        if values["method"] == "nearest" and not stretch.region:
            x = base.gather(x, pixels[:, 0], axis)
            continue
        shares = catalogue.math.divide_no_nan(
            weights, catalogue.math.reduce_sum(weights, 1, keepdims=True)
        )
        shares = base.cast(shares, x.dtype)[(..., *[None] * (len(sizes) - 1 - axis))]
        x = catalogue.math.reduce_sum(base.gather(x, pixels, axis) * shares, axis + 1)
    return x
