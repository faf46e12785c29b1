"""Parts of the shape rules of ops that take axes. An axis that only a run can tell is a spec."""

from collections.abc import Sequence

from ...values.specs import Shape, Size, TensorSpec, one_axis


def distinct_axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    """The axes in their order, counted from the front."""
    counted = tuple([one_axis(axis, rank) for axis in axes])
    if len(set(counted)) < len(counted):
        raise ValueError(f"the axes {tuple(axes)} name one axis twice")
    return counted


def size_along(x: TensorSpec, axis: int | TensorSpec) -> Size:
    if x.shape is None or isinstance(axis, TensorSpec):
        return None
    return x.shape[one_axis(axis, len(x.shape))]


def with_axis_replaced(x: TensorSpec, axis: int | TensorSpec, sizes: Shape | None) -> TensorSpec:
    """The spec of `x` with any number of `sizes` in the place of one axis."""
    if x.shape is None or sizes is None:
        return TensorSpec(None, x.dtype)
    if isinstance(axis, TensorSpec):
        return TensorSpec((None,) * (len(x.shape) - 1 + len(sizes)), x.dtype)
    at = one_axis(axis, len(x.shape))
    return TensorSpec(x.shape[:at] + sizes + x.shape[at + 1 :], x.dtype)


def with_axis_inserted(x: TensorSpec, axis: int | TensorSpec, size: Size) -> TensorSpec:
    """The spec of `x` with one more axis, which is `axis` of the result."""
    if x.shape is None or isinstance(axis, TensorSpec):
        return TensorSpec(None if x.shape is None else (None,) * (len(x.shape) + 1), x.dtype)
    at = one_axis(axis, len(x.shape) + 1)
    return TensorSpec((*x.shape[:at], size, *x.shape[at:]), x.dtype)
