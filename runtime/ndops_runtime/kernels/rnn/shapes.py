"""Shape checks that the kernels and the shape rules of recurrent ops share."""

from ...values.specs import Shape, Size, TensorSpec, product, same_shape
from ...values.types import Array

Shaped = Array | TensorSpec


def checked_shape(tensor: Shaped | None, expected: Shape, name: str) -> Shape:
    """Check that an optional tensor has the `expected` shape, and return what is known of it."""
    return same_shape(None if tensor is None else tensor.shape, expected, name) or expected


def dims(tensor: Shaped, rank: int, name: str) -> Shape:
    return TensorSpec(tensor.shape, tensor.dtype).dims(rank, name)


def times(count: int, size: Size) -> Size:
    return product([count, size])
