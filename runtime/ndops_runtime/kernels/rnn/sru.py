"""Simple recurrent units."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...values.types import Array
from ..numerics.precision import in_float32
from .sru_scan import bidirectional_scan, forward_scan, reverse_second_half

if TYPE_CHECKING:
    pass


@in_float32
def sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    h, c = forward_scan(x, weights, bias, initial_c, mask).run()
    return h.transpose(1, 2, 0), c.transpose(1, 2, 0)


@in_float32
def bidirectional_sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    h, c = bidirectional_scan(x, weights, bias, initial_c, mask).run()
    return reverse_second_half(h), reverse_second_half(c)
