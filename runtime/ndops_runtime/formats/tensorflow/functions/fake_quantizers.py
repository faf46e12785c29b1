"""The FakeQuant ops, which round ties otherwise than ND4J's, and take a range from 0 to 0."""

from __future__ import annotations

from collections.abc import Callable

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools
from ...importing.weight_detection import SCALE


def _quantized(
    op: Callable[..., Variable],
    x: Variable,
    low: Variable,
    high: Variable,
    num_bits: int,
    narrow_range: bool,
    divides: bool,
) -> Variable:
    """TensorFlow's steps in their order, with the gradient of the catalogue's `op`.

    One of its kernels `divides` by the step, and the others multiply by the inverse.
    """
    base, math = catalogue.base, catalogue.math
    low, high = tools.frozen(low, SCALE), tools.frozen(high, SCALE)
    is_empty = math.equals(low, 0) & math.equals(high, 0)
    high = base.select(is_empty, 1, high)
    first, last = int(narrow_range), 2**num_bits - 1
    step, inverse = (high - low) / (last - first), (last - first) / (high - low)
    zero_level = math.floor(math.clip_by_value(first - low / step, first, last) + 0.5)
    bottom, top = (first - zero_level) * step, (last - zero_level) * step
    shifted = math.minimum(math.maximum(x, bottom), top) - bottom
    levels = shifted / step if divides else shifted * inverse
    exact = math.floor(levels + (first - zero_level) + 0.5) * step
    near = op(x, low, high, num_bits=num_bits, narrow_range=narrow_range)
    return base.select(is_empty, 0, base.stop_gradient(exact) + (near - base.stop_gradient(near)))


def by_attributes(
    x: Variable, low: float, high: float, num_bits: int, narrow_range: bool
) -> Variable:
    ends = tools.tensor(low, x.dtype), tools.tensor(high, x.dtype)
    return _quantized(catalogue.nn.fake_quant, x, *ends, num_bits, narrow_range, divides=False)


def by_tensors(
    x: Variable, low: Variable, high: Variable, num_bits: int, narrow_range: bool
) -> Variable:
    return _quantized(catalogue.nn.fake_quant, x, low, high, num_bits, narrow_range, divides=True)


def by_channel(
    x: Variable, low: Variable, high: Variable, num_bits: int, narrow_range: bool
) -> Variable:
    op = catalogue.nn.fake_quant_per_channel
    return _quantized(op, x, low, high, num_bits, narrow_range, divides=False)
