"""Sample images between their pixels, for DeformConv. Gradients reach the offsets too."""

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
from ....conversion import tools


def shifted_samples(x: Variable, places: list[Variable], shifts: list[Variable]) -> Any:
    """The images at `places + shifts`, with the channels last. Beyond their edges they are 0."""
    batch, _, *sizes = tools.sizes_of(x)
    taps = [
        zero_outside(taps_at(tools.tensor(own, shift.dtype) + shift), size)
        for own, shift, size in zip(places, map(to_position_dtype, shifts), sizes, strict=True)
    ]
    return read_taps(x, lay_along_axis(count_up_to(batch), 0, len(sizes) + 2), taps)
