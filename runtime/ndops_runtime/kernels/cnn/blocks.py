"""Move blocks of neighbouring elements into the channels or the batch, and back."""

from __future__ import annotations

import math

import numpy as np

from ...values.specs import Shape, Size, TensorSpec, product, same_shape, spec_of, total
from ...values.types import Array
from ..windows.layouts import known_sizes, layout_shape, standard_shape
from ..windows.slides import Ints


def _divided(size: Size, parts: Size, what: str) -> Size:
    if size is None or parts is None:
        return None
    if size % parts:
        raise ValueError(f"{what} must be a multiple of {parts}, not {size}")
    return size // parts


def _check_block(*sizes: int) -> None:
    if min(sizes, default=1) < 1:
        raise ValueError(f"the size of a block must be at least 1, not {min(sizes)}")


def space_to_depth(x: Array, block_size: int, data_format: str) -> Array:
    shape = known_sizes(space_to_depth_specs(spec_of(x), block_size, data_format).dims(4, "output"))
    if data_format == "NHWC":
        split = x.reshape(len(x), shape[1], block_size, shape[2], block_size, x.shape[3])
        return split.swapaxes(2, 3).reshape(shape)
    split = x.reshape(*x.shape[:2], shape[2], block_size, shape[3], block_size)
    return split.transpose(0, 3, 5, 1, 2, 4).reshape(shape)


def space_to_depth_specs(x: TensorSpec, block_size: int, data_format: str) -> TensorSpec:
    _check_block(block_size)
    batch, channels, *sizes = standard_shape(x, data_format, "x")
    counts = [_divided(size, block_size, "the height and the width") for size in sizes]
    shape = (batch, product([channels, block_size**2]), *counts)
    return TensorSpec(layout_shape(shape, data_format), x.dtype)


def depth_to_space(x: Array, block_size: int, data_format: str) -> Array:
    shape = known_sizes(depth_to_space_specs(spec_of(x), block_size, data_format).dims(4, "output"))
    if data_format == "NHWC":
        split = x.reshape(*x.shape[:3], block_size, block_size, shape[3])
        return split.swapaxes(2, 3).reshape(shape)
    split = x.reshape(len(x), block_size, block_size, shape[1], *x.shape[2:])
    return split.transpose(0, 3, 4, 1, 5, 2).reshape(shape)


def depth_to_space_specs(x: TensorSpec, block_size: int, data_format: str) -> TensorSpec:
    _check_block(block_size)
    batch, channels, *sizes = standard_shape(x, data_format, "x")
    channels = _divided(channels, block_size**2, "the number of channels")
    shape = (batch, channels, *(product([size, block_size]) for size in sizes))
    return TensorSpec(layout_shape(shape, data_format), x.dtype)


def space_to_batch_nd(x: Array, block_shape: Ints, paddings: Array) -> Array:
    spec = space_to_batch_nd_specs(spec_of(x), block_shape, spec_of(paddings))
    shape, rank = known_sizes(spec.dims(x.ndim, "output")), len(block_shape)
    pairs = list(zip(shape[1:], block_shape, strict=False))
    if paddings.any():
        padded = np.zeros((len(x), *map(math.prod, pairs), *shape[rank + 1 :]), x.dtype)
        padded[_inside(paddings, padded.shape)] = x
        x = padded
    split = x.reshape(len(x), *(size for pair in pairs for size in pair), *shape[rank + 1 :])
    return np.moveaxis(split, range(2, 2 * rank + 1, 2), range(rank)).reshape(shape)


def space_to_batch_nd_specs(
    x: TensorSpec, block_shape: Ints | TensorSpec, paddings: TensorSpec
) -> TensorSpec:
    geometry = _geometry(x, block_shape, paddings, "paddings")
    if x.shape is None or geometry is None:
        return TensorSpec(x.shape and (None,) * len(x.shape), x.dtype)
    block, margins = geometry
    counts = [
        _divided(total([size, margin]), step, "a padded size")
        for size, step, margin in zip(x.shape[1:], block, margins, strict=False)
    ]
    return TensorSpec((product([x.shape[0], *block]), *counts, *x.shape[len(block) + 1 :]), x.dtype)


def batch_to_space_nd(x: Array, block_shape: Ints, crops: Array) -> Array:
    batch_to_space_nd_specs(spec_of(x), block_shape, spec_of(crops))
    rank, batch = len(block_shape), len(x) // math.prod(block_shape)
    split = x.reshape(*block_shape, batch, *x.shape[1:])
    sizes = map(math.prod, zip(x.shape[1:], block_shape, strict=False))
    interleaved = np.moveaxis(split, range(rank), range(2, 2 * rank + 1, 2))
    whole = interleaved.reshape(batch, *sizes, *x.shape[rank + 1 :])
    return whole[_inside(crops, whole.shape)]


def batch_to_space_nd_specs(
    x: TensorSpec, block_shape: Ints | TensorSpec, crops: TensorSpec
) -> TensorSpec:
    geometry = _geometry(x, block_shape, crops, "crops")
    if x.shape is None or geometry is None:
        return TensorSpec(x.shape and (None,) * len(x.shape), x.dtype)
    block, margins = geometry
    sizes = [
        total([product([size, step]), product([margin, -1])])
        for size, step, margin in zip(x.shape[1:], block, margins, strict=False)
    ]
    if any(size is not None and size < 0 for size in sizes):
        raise ValueError("crops must not cut more than there is")
    batch = _divided(x.shape[0], product(block), "the batch size")
    return TensorSpec((batch, *sizes, *x.shape[len(block) + 1 :]), x.dtype)


def _inside(ends: Array, shape: Ints) -> tuple[slice, ...]:
    """Picks all but the `ends` of the spatial axes."""
    pairs = zip(ends.tolist(), shape[1:], strict=False)
    return slice(None), *(slice(before, size - after) for (before, after), size in pairs)


def _geometry(
    x: TensorSpec, block_shape: Ints | TensorSpec, ends: TensorSpec, name: str
) -> tuple[Shape, Shape] | None:
    """Return the block's size and the total of both `ends` for each spatial axis, if known."""
    rank = block_shape.size if isinstance(block_shape, TensorSpec) else len(block_shape)
    rank = (same_shape(ends.shape, (rank, 2), name) or (None,))[0]
    if rank is None:
        return None
    if x.shape is not None and len(x.shape) <= rank:
        raise ValueError(f"x must have a batch axis and {rank} spatial axes, not shape {x.shape}")
    block: Shape = (None,) * rank
    margins = block
    if not isinstance(block_shape, TensorSpec):
        _check_block(*block_shape)
        block = block_shape
    if ends.value is not None:
        if (ends.value < 0).any():
            raise ValueError(f"{name} must not be negative, and holds {ends.value.min()}")
        margins = tuple(map(sum, ends.value.tolist()))
    return block, margins
