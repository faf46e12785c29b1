"""Move blocks of neighbouring elements into the channels or the batch, and back."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np

from ...values.specs import Size, TensorSpec, known_sizes, product, spec_of, total
from ...values.types import Array
from ..arguments.sizes import Sizes, with_free_sizes
from ..windows.layouts import concrete_shape, to_standard
from ..windows.slides import Ints


def _divide_evenly(size: Size, parts: Size, what: str) -> Size:
    if size is None or not parts:
        return None
    if size % parts:
        raise ValueError(f"{what} must be a multiple of {parts}, not {size}")
    return size // parts


def space_to_depth(x: Array, block_size: int, data_format: str) -> Array:
    batch, channels, height, width = to_standard(x, data_format).shape
    rows, columns, depth = height // block_size, width // block_size, channels * block_size**2
    if data_format == "NHWC":
        split = x.reshape(batch, rows, block_size, columns, block_size, channels)
        return split.swapaxes(2, 3).reshape(batch, rows, columns, depth)
    split = x.reshape(batch, channels, rows, block_size, columns, block_size)
    return split.transpose(0, 3, 5, 1, 2, 4).reshape(batch, depth, rows, columns)


def depth_to_space(x: Array, block_size: int, data_format: str) -> Array:
    batch, depth, rows, columns = to_standard(x, data_format).shape
    height, width, channels = rows * block_size, columns * block_size, depth // block_size**2
    if data_format == "NHWC":
        split = x.reshape(batch, rows, columns, block_size, block_size, channels)
        return split.swapaxes(2, 3).reshape(batch, height, width, channels)
    split = x.reshape(batch, block_size, block_size, channels, rows, columns)
    return split.transpose(0, 3, 4, 1, 5, 2).reshape(batch, channels, height, width)


def space_to_batch_nd(x: Array, block_shape: Ints, paddings: Array) -> Array:
    spec = space_to_batch_nd_specs(spec_of(x), block_shape, spec_of(paddings))
    shape, rank = concrete_shape(spec.shape or ()), len(block_shape)
    pairs = list(zip(shape[1:], block_shape, strict=False))
    if np.count_nonzero(paddings):
        padded = np.zeros((len(x), *map(math.prod, pairs), *shape[rank + 1 :]), x.dtype)
        padded[_inside(paddings, padded.shape)] = x
        x = padded
    split = x.reshape(len(x), *(size for pair in pairs for size in pair), *shape[rank + 1 :])
    in_block, of_block = range(2, 2 * rank + 1, 2), range(1, 2 * rank, 2)
    return split.transpose(*in_block, 0, *of_block, *range(2 * rank + 1, split.ndim)).reshape(shape)


def space_to_batch_nd_specs(x: TensorSpec, block_shape: Sizes, paddings: TensorSpec) -> TensorSpec:
    block, margins = known_sizes(block_shape), _margins(paddings, "paddings")
    if x.shape is None or block is None:
        return TensorSpec(with_free_sizes(x.shape), x.dtype)
    counts = [
        _divide_evenly(total([size, margin]), step, "a padded size")
        for size, step, margin in zip(x.shape[1:], block, margins, strict=False)
    ]
    return TensorSpec((product([x.shape[0], *block]), *counts, *x.shape[len(block) + 1 :]), x.dtype)


def batch_to_space_nd(x: Array, block_shape: Ints, crops: Array) -> Array:
    batch_to_space_nd_specs(spec_of(x), block_shape, spec_of(crops))
    rank, batch = len(block_shape), len(x) // math.prod(block_shape)
    split = x.reshape(*block_shape, batch, *x.shape[1:])
    sizes = map(math.prod, zip(x.shape[1:], block_shape, strict=False))
    spatial = [axis for at in range(rank) for axis in (rank + 1 + at, at)]
    interleaved = split.transpose(rank, *spatial, *range(2 * rank + 1, split.ndim))
    whole = interleaved.reshape(batch, *sizes, *x.shape[rank + 1 :])
    return whole[_inside(crops, whole.shape)]


def batch_to_space_nd_specs(x: TensorSpec, block_shape: Sizes, crops: TensorSpec) -> TensorSpec:
    block, margins = known_sizes(block_shape), _margins(crops, "crops")
    if x.shape is None or block is None:
        return TensorSpec(with_free_sizes(x.shape), x.dtype)
    sizes = [
        total([product([size, step]), product([margin, -1])])
        for size, step, margin in zip(x.shape[1:], block, margins, strict=False)
    ]
    if any(size is not None and size < 0 for size in sizes):
        raise ValueError("crops must not cut more than there is")
    batch = _divide_evenly(x.shape[0], product(block), "the batch size")
    return TensorSpec((batch, *sizes, *x.shape[len(block) + 1 :]), x.dtype)


def _inside(ends: Array, shape: Ints) -> tuple[slice, ...]:
    """Picks all but the `ends` of the spatial axes."""
    pairs = zip(ends.tolist(), shape[1:], strict=False)
    return slice(None), *(slice(before, size - after) for (before, after), size in pairs)


def _margins(ends: TensorSpec, name: str) -> Iterator[Size]:
    """The total of both `ends` for each spatial axis, or None if only a run can tell it."""
    if ends.value is None:
        return itertools.repeat(None)
    pairs = ends.value.tolist()
    if (least := min(map(min, pairs), default=0)) < 0:
        raise ValueError(f"{name} must not be negative, and holds {least}")
    return map(sum, pairs)
