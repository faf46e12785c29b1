"""DeformConv, which samples images between their pixels. Gradients reach the offsets too."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....kernels.image.point_sampling import (
    count_up_to,
    lay_along_axis,
    read_taps,
    taps_at,
    to_position_dtype,
    zero_outside,
)
from .....ops.catalogue import catalogue
from ....conversion import tools
from . import windows


def deformed_convolution(
    X: Variable,
    W: Variable,
    offset: Variable,
    B: Variable | None,
    mask: Variable | None,
    group: int,
    offset_group: int,
    kernel_shape: list[int] | None,
    **window: Any,
) -> Variable:
    """Each tap's samples become channels, which a pointwise convolution mixes."""
    base, (batch, channels, *sizes) = catalogue.base, tools.sizes_of(X)
    filters, _, *kernel = tools.sizes_of(windows.checked_weights(W, kernel_shape))
    rank, counts, area = len(sizes), tools.sizes_of(offset)[2:], tools.product(kernel)
    lots = batch * offset_group
    shifts = base.reshape(to_position_dtype(offset), tools.option([lots, area, rank, *counts]))
    shifts = base.unstack(shifts, axis=2)
    taps = []
    for axis, places in enumerate(windows.tap_places(kernel, counts, **window)):
        positions = tools.tensor(places, shifts[axis].dtype) + shifts[axis]
        taps.append(zero_outside(taps_at(positions), sizes[axis]))
    parts = base.reshape(X, tools.option([lots, channels // offset_group, *sizes]))
    samples = read_taps(parts, lay_along_axis(count_up_to(lots), 0, rank + 2), taps)
    if mask is not None:
        samples = samples * base.reshape(mask, tools.option([lots, area, *counts, 1]))
    shape = tools.option([batch, channels * area, *counts])
    columns = base.reshape(tools.moved_axis(samples, -1, 1), shape)
    mixing = base.reshape(W, tools.option([filters, -1, *[1] * rank]))
    return catalogue.cnn.conv_nd(columns, mixing, B, groups=group)
