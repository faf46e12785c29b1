"""Quantise to a range that is a weight."""

from __future__ import annotations

from ....ir.variable import Variable
from ....ops.catalogue import catalogue


def with_open_range(
    x: Variable, low: Variable, high: Variable, num_bits: int, narrow_range: bool
) -> Variable:
    """The op `fake_quant`. A formula would read its range once, so that no one could train it."""
    return catalogue.nn.fake_quant(x, low, high, num_bits=num_bits, narrow_range=narrow_range)
