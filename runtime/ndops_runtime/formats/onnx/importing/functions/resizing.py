"""Resize, and its forerunners."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.image.resize_nd import unused_options
from .....ops.catalogue import catalogue
from ....conversion import tools


def scaled(X: Variable, scales: Variable, mode: str) -> Variable:
    """Before opset 11 the nearest pixel was rounded down, except along an axis that shrinks."""
    factors, options = tools.option(scales), {"method": mode, "coordinates": "asymmetric"}
    if mode == "nearest" and (isinstance(factors, Variable) or factors.min(initial=1) < 1):
        shrinking = catalogue.math.minimum(factors, 1)
        X = _interpolated(X, scales=shrinking, nearest_mode="ceil", **options)
        factors = catalogue.math.maximum(factors, 1)
    return _interpolated(X, scales=factors, nearest_mode="floor", **options)


def resize(
    X: Variable,
    roi: Variable | None,
    scales: Variable | None,
    sizes: Variable | None,
    mode: str,
    axes: list[int] | None,
    coordinate_transformation_mode: str,
    cubic_coeff_a: float,
    extrapolation_value: float,
    keep_aspect_ratio_policy: str,
    **options: Any,
) -> Variable:
    scales, sizes = (None if _is_absent(given) else given for given in (scales, sizes))
    if (scales is None) == (sizes is None):
        tools.refuse("it needs either scales or sizes")
    options |= {"method": mode, "axis": axes, "cubic_coefficient": cubic_coeff_a}
    options |= {"size": tools.option(sizes), "scales": tools.option(scales)}
    if sizes is not None and keep_aspect_ratio_policy != "stretch":
        options |= _in_proportion(X, sizes, axes, keep_aspect_ratio_policy)
    if coordinate_transformation_mode != "tf_crop_and_resize":
        coordinates = coordinate_transformation_mode.replace("tf_half_pixel_for", "half_pixel")
        return _interpolated(X, coordinates=coordinates, **options)
    if _is_absent(roi):
        tools.refuse("tf_crop_and_resize needs a roi")
    options["region"] = tools.option(roi)
    cropped = _interpolated(X, **options)
    if extrapolation_value == 0:
        return cropped
    ones = catalogue.base.ones_like(X, dtype=np.float32)
    fill = tools.tensor(np.float64(extrapolation_value).astype(X.dtype))
    return catalogue.base.select(_interpolated(ones, **options) > 0.5, cropped, fill)


def _is_absent(given: Variable | None) -> bool:
    return given is None or given.spec.size == 0


def _in_proportion(
    X: Variable, sizes: Variable, axes: list[int] | None, policy: str
) -> dict[str, Any]:
    old = tools.sizes_of(X)
    old_sizes = tools.vector([old[axis] for axis in axes] if axes else old, np.float32)
    pick = catalogue.math.reduce_min if policy == "not_larger" else catalogue.math.reduce_max
    scales = pick(tools.tensor(sizes, np.float32) / old_sizes) * catalogue.base.ones_like(old_sizes)
    size = tools.tensor(scales * old_sizes + 0.5, np.int64)
    return {"size": tools.option(size), "scales": tools.option(scales)}


def _interpolated(X: Variable, **options: Any) -> Variable:
    options |= unused_options(options["method"])  # exporters write them for every method
    if options["method"] == "nearest" or tools.is_float(X):
        return catalogue.image.interpolate(X, **options)
    means = catalogue.image.interpolate(tools.tensor(X, np.float64), **options)
    limits = np.iinfo(X.dtype)
    return tools.tensor(
        catalogue.math.clip_by_value(catalogue.math.rint(means), limits.min, limits.max), X.dtype
    )
