"""Arguments that list a size for each axis."""

from typing import TypeAlias

from ..specs import Shape, TensorSpec

Sizes: TypeAlias = tuple[int, ...] | TensorSpec


def shape_from(sizes: Sizes, name: str = "shape") -> Shape | None:
    """All that is known of the shape that `sizes` lists."""
    if isinstance(sizes, TensorSpec):
        return None if sizes.size is None else (None,) * sizes.size
    if min(sizes, default=0) < 0:
        raise ValueError(f"{name} must not be negative, but is {sizes}")
    return sizes
