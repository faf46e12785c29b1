"""Arguments that list a size for each axis."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, TypeAlias

from ...ops.catalogue import catalogue
from ...values.specs import Shape, Size, TensorSpec, known_sizes

if TYPE_CHECKING:
    from ...ir.variable import Variable

Sizes: TypeAlias = tuple[int, ...] | TensorSpec


def shape_from(sizes: Shape | TensorSpec, name: str = "shape") -> Shape | None:
    """All that is known of the shape that `sizes` lists."""
    shape = known_sizes(sizes)
    for size in shape or ():
        if size and size < 0:
            raise ValueError(f"{name} must not be negative, but is {shape}")
    return shape


def with_free_sizes(shape: Shape | None) -> Shape | None:
    """A shape of the same rank, with no size known."""
    return None if shape is None else (None,) * len(shape)


def check_growth(old: Size, new: Size, cause: str) -> None:
    """Refuse to stretch an axis past ND4J's 32-bit sizes. Merely trying could take minutes."""
    if new is not None and new >= 2**31 and new > 2 * (old or 0):
        raise ValueError(f"{cause} would make an axis of {new:,} elements, which is too large")


def window_shape(shape: Shape | None, begin: Sizes, size: Sizes) -> Shape | None:
    """The shape of the block that starts at `begin`. A size of -1 runs to the end."""
    starts, counts = known_sizes(begin), known_sizes(size)
    if starts is None or counts is None:
        return with_free_sizes(shape)
    if shape is None:
        shape = (None,) * len(starts)
    if not len(starts) == len(counts) == len(shape):
        raise ValueError(f"begin and size must have one value for each of {len(shape)} axes")
    return tuple(map(_extent, shape, starts, counts))


def _extent(whole: Size, start: Size, size: Size) -> Size:
    if start is None or size is None:
        return None if size is None or size < 0 else size
    if start < 0 or size < -1 or (whole is not None and start + max(size, 0) > whole):
        raise ValueError(f"begin {start} and size {size} do not fit an axis of size {whole}")
    if size >= 0:
        return size
    return None if whole is None else whole - start


@functools.lru_cache(1024)
def window_subscript(
    shape: tuple[int, ...], begin: tuple[int, ...], size: tuple[int, ...]
) -> tuple[slice | EllipsisType, ...]:
    """The subscript of that block. Its `...` keeps a 0-d result an array."""
    window_shape(shape, begin, size)
    pairs = zip(begin, size, strict=True)
    return (*(slice(start, None if count < 0 else start + count) for start, count in pairs), ...)


# The functions below serve definitions, where a known size is an int and a free one a Variable.


def sizes_of(x: Variable, name: str = "x") -> list[Any]:
    if x.shape is None:
        raise ValueError(f"the rank of {name} must be known")
    return [
        catalogue.base.size_at(x, at) if size is None else size for at, size in enumerate(x.shape)
    ]


def stack_sizes(sizes: Sequence[Any]) -> Any:
    """Make one argument of the sizes: a list if all are known, and else a stacked Variable."""
    return list(sizes) if are_known(sizes) else catalogue.base.stack(list(sizes))


def are_known(sizes: Sequence[Any]) -> bool:
    return all(isinstance(size, int) for size in sizes)


def at_least_zero(size: Any) -> Any:
    return max(size, 0) if isinstance(size, int) else catalogue.math.maximum(size, 0)
