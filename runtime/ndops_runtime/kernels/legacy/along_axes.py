"""ND4J's older broadcasting, where the caller names the axes of `x` that `y` runs along."""

from __future__ import annotations

from ...values.specs import Shape, sorted_axes
from ...values.types import Array


def check_fit(x: Shape | None, y: Shape | None, axis: tuple[int, ...]) -> None:
    if x is None:
        return
    wanted = tuple(x[at] for at in sorted_axes(axis, len(x)))
    if y is None or None in (*wanted, *y):  # a free size may turn out to be an ignored 1
        return
    if [size for size in y if size != 1] != [size for size in wanted if size != 1]:
        raise ValueError(f"y must have shape {wanted} to run along axis {axis} of x, not {y}")


def align_to_axes(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    """`y`, shaped so that NumPy broadcasts it along the other axes of `x`."""
    check_fit(x.shape, y.shape, axis)
    axes = sorted_axes(axis, x.ndim)
    return y.reshape([size if at in axes else 1 for at, size in enumerate(x.shape)])
