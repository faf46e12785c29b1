"""Ops that add, drop or merge axes, and keep the order of the elements."""

from ...specs import TensorSpec, one_axis
from ...types import Array


def _new_axis(axis: int, rank: int) -> int:
    """As in ND4J, a scalar becomes a vector whichever axis is named."""
    return one_axis(axis, rank + 1) if rank else 0


def expand_dims(x: Array, axis: int) -> Array:
    at = _new_axis(axis, x.ndim)
    return x.reshape((*x.shape[:at], 1, *x.shape[at:]))


def expand_dims_specs(x: TensorSpec, axis: int | TensorSpec) -> TensorSpec:
    if x.shape is None:
        return TensorSpec(None, x.dtype)
    if isinstance(axis, TensorSpec):
        return TensorSpec((None,) * (len(x.shape) + 1), x.dtype)
    at = _new_axis(axis, len(x.shape))
    return TensorSpec((*x.shape[:at], 1, *x.shape[at:]), x.dtype)
