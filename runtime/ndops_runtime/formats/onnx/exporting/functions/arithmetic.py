"""Dtypes, scalars beside tensors, and the arithmetic that ONNX lacks for integers."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir import control_flow
from .....ir.variable import Variable
from .....kernels.legacy.elements import dtype_with_scalar, whole_if_possible
from .....ops.catalogue import catalogue
from .....values import dtypes
from .....values.types import DType
from ....conversion import tools
from . import onnx


def is_text(x: Variable) -> bool:
    return x.dtype.kind == "U"


def is_unsigned(x: Variable) -> bool:
    return x.dtype.kind == "u"


def bit_count(x: Variable | DType) -> int:
    return 8 * (x.dtype if isinstance(x, Variable) else x).itemsize


def greatest(x: Variable) -> Any:
    """The greatest finite value of its dtype."""
    return catalogue.base.dtype_limit(x.dtype, "max").item()


def cast(x: Variable, dtype: DType) -> Any:
    if dtypes.name_of(x.dtype) == dtypes.name_of(dtype):
        return x
    tools.require("U" not in (x.dtype.kind, dtype.kind), "neither dtype is str")
    return onnx.Cast(x, to=dtype, saturate=False if dtype.name.startswith("float8") else None)


def at_least_single(x: Variable) -> Variable:
    return tools.tensor(x, dtypes.FLOAT32) if dtypes.is_half(x.dtype) else x


def wider(x: Variable) -> Variable:
    """In a dtype that holds the square of any element, if there is one."""
    return tools.tensor(x, dtypes.FLOAT32 if x.dtype == np.float16 else dtypes.FLOAT64)


def magnitude(x: Variable) -> Variable:
    """The lowest integer has no opposite in its own dtype."""
    return abs(tools.tensor(x, dtypes.INT64) if x.dtype.kind == "i" else x)


def truncated(x: Variable) -> Any:
    return (
        onnx.Where(x < 0, catalogue.math.ceil(x), catalogue.math.floor(x))
        if tools.is_float(x)
        else x
    )


def opposes(rest: Variable, divisor: Variable) -> Variable:
    """Whether a remainder and its divisor have opposite signs."""
    return ((rest < 0) & (divisor > 0)) | ((rest > 0) & (divisor < 0))


def compared(x: Variable, y: Variable) -> Sequence[Variable]:
    """Bring both to one dtype for a comparison, such that no integer wraps around."""
    if x.dtype == y.dtype or is_text(x):
        return x, y
    dtype = np.promote_types(x.dtype, y.dtype)
    if dtype.kind != "f":
        return tools.tensor(x, dtype), tools.tensor(y, dtype)
    # No dtype holds both uint64 and negative numbers. Their order is told by -1, 0 or 1.
    left, right = tools.tensor(x, np.uint64), tools.tensor(y, np.uint64)
    order = tools.tensor(left > right, np.int32) - tools.tensor(left < right, np.int32)
    return onnx.Where(x < 0, -1, onnx.Where(y < 0, 1, order)), tools.tensor(0, np.int32)


def distance(x: Variable, y: Variable) -> Variable:
    """`|x - y|` as a float64."""
    x, y = (x, y) if tools.is_float(x) else (tools.tensor(one, np.float64) for one in (x, y))
    return tools.tensor(abs(x - y), np.float64)


def with_scalar(x: Variable, scalar: Any) -> tuple[Variable, Variable]:
    """Cast both to the dtype of a legacy scalar op's result."""
    dtype = dtype_with_scalar(x.spec, scalar.spec if isinstance(scalar, Variable) else scalar)
    return tools.tensor(x, dtype), tools.tensor(tools.scalar(scalar), dtype)


def beside(x: Variable, scalar: Any) -> tuple[Variable, Variable]:
    """Prepare a comparison of `x` with a number. Only a float `x` has the number rounded."""
    if tools.is_float(x):
        return x, tools.tensor(tools.scalar(scalar), x.dtype)
    number = tools.scalar(scalar)
    exact = tools.tensor(number if isinstance(number, Variable) else whole_if_possible(number))
    if tools.is_float(exact):
        return tools.tensor(x, np.float64), tools.tensor(exact, np.float64)
    return (tools.tensor(x, np.int32) if x.dtype == bool else x), exact


def matches(x: Variable, condition: str, value: float, eps: float) -> Any:
    if condition in ("finite", "not_finite"):
        return catalogue.math.isfinite(x) ^ (condition == "not_finite")
    if condition in ("infinite", "nan"):
        return catalogue.math.isnan(x) if condition == "nan" else catalogue.math.isinf(x)
    tested, number = beside(magnitude(x) if condition.startswith("abs_") else x, value)
    if condition.startswith("eps_"):
        gap = distance(tested, number)
        return gap <= eps if condition == "eps_equal" else gap > eps
    comparisons = {
        "less": operator.lt,
        "greater": operator.gt,
        "less_equal": operator.le,
        "greater_equal": operator.ge,
        "equal": catalogue.math.equals,
        "not_equal": catalogue.math.not_equals,
    }
    compare: Any = comparisons[condition.removeprefix("abs_")]
    return compare(tested, number)


def clipped(x: Variable, low: Any, high: Any) -> Any:
    if tools.is_float(x):
        ends = [tools.tensor(tools.scalar(end), x.dtype) for end in (low, high)]
        return onnx.Clip(x, *ends)
    limits = np.iinfo(x.dtype)

    def whole(end: Any, rounding: str) -> Variable:
        end = tools.scalar(end)
        if not isinstance(end, Variable):
            return tools.tensor(
                getattr(math, rounding)(min(max(end, limits.min), limits.max)), x.dtype
            )
        rounded = getattr(catalogue.math, rounding)(end)
        inside = onnx.Where(end >= limits.max, limits.max, tools.tensor(rounded, x.dtype))
        return tools.tensor(onnx.Where(end <= limits.min, limits.min, inside))

    return onnx.Clip(x, whole(low, "ceil"), whole(high, "floor"))


def shrinkage(norms: Variable, limit: Any, x: Variable) -> Variable:
    """The factor that brings each norm down to `limit`, in the dtype of `x`."""
    most = tools.tensor(tools.scalar(limit), norms.dtype)
    return tools.tensor(onnx.Where(norms > most, most / norms, 1), x.dtype)


def quantized(x: Variable, low: Any, high: Any, bits: int, is_narrow: bool) -> Variable:
    """Fake quantisation. It takes the kernel's steps in the same order, so ties round alike."""
    floor, first, last = catalogue.math.floor, int(is_narrow), 2**bits - 1
    low, high = (at_least_single(tools.tensor(end, x.dtype)) for end in (low, high))
    step = (high - low) / (last - first)
    zero_level = floor(catalogue.math.clip_by_value(first - low / step, first, last) + 0.5)
    bottom, top = (first - zero_level) * step, (last - zero_level) * step
    held = onnx.Min(onnx.Max(at_least_single(x), bottom), top)
    return tools.tensor(floor((held - bottom) / step + 0.5) * step + bottom)


def shifted(x: Variable, places: Variable, direction: str) -> Variable:
    """A logical shift, which fills with zeros in both directions."""
    bits, count = (tools.tensor(one, f"uint{bit_count(x)}") for one in (x, places))
    moved = onnx.BitShift(bits, count, direction=direction)
    return tools.tensor(onnx.Where(count < bit_count(x), moved, 0), x.dtype)


def reinterpreted(x: Variable, dtype: DType) -> Variable:
    """The bits go through unsigned integers, with the lowest part of a wider one first."""
    old, new = bit_count(x), bit_count(dtype)

    def viewed(value: Variable, to: DType) -> Variable:
        is_plain = not (tools.is_float(value) or tools.is_float(to))
        return tools.tensor(value if is_plain else onnx.BitCast(value, to=to), to)

    bits = tools.tensor(viewed(x, np.dtype(f"uint{old}")), np.uint64)
    places = tools.tensor(np.arange(0, max(old, new), min(old, new)), np.uint64)
    if new < old:
        bits = onnx.BitShift(bits[..., None], places, direction="RIGHT")
    elif new > old:
        bits = catalogue.math.reduce_sum(
            tools.tensor(onnx.BitShift(bits, places, direction="LEFT")), -1
        )
    return viewed(tools.tensor(bits, f"uint{new}"), dtype)


def whole_power(x: Variable, y: Variable) -> Any:
    """By repeated squaring, since ONNX's Pow passes integers through a double."""

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        power, square, left = variables
        grown = onnx.Where(left % 2 > 0, power * square, power)
        return [
            catalogue.math.any(left > 0),
            grown,
            square * square,
            catalogue.math.divide(left, 2),
        ]

    counts = onnx.Where(y < 0, y % 2, y)
    start = catalogue.base.ones_like(x * y)
    powers = control_flow.loose_loop(tools.program(), [start, x, counts], trip).outputs[0]
    return onnx.Where((y < 0) & catalogue.math.not_equals(abs(x), 1), 0, powers)
