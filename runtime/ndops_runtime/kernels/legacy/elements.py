"""Element-wise arithmetic that the scalar, pairwise and broadcast ops share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...values import convert, dtypes
from ...values.specs import TensorSpec, spec_of
from ...values.types import Array, DType, Scalar
from ..math.arithmetic import divide, fmod
from ..math.arithmetic import magnitude as magnitude
from ..numerics.precision import in_float32

_NEARNESS = 1e-12


def whole_if_possible(scalar: Scalar) -> Scalar:
    """Turn 2.0 into 2. ND4J stores every scalar as a double, and integers must stay integers."""
    is_whole = type(scalar) is float and scalar.is_integer() and abs(scalar) < 2**63
    return int(scalar) if is_whole else scalar


def with_scalar(x: Array, scalar: Scalar) -> Sequence[Array]:
    """Convert `x` and the scalar to the dtype of `x`, or to a float if a fraction needs one."""
    number: Scalar | Array = scalar if dtypes.is_float(x.dtype) else whole_if_possible(scalar)
    if isinstance(number, np.generic):  # an option's own dtype must not widen the result
        number = convert.checked_cast(number, dtype_with_scalar(spec_of(x), number))
    return convert.operand_pair("numbers", x, number)


def dtype_with_scalar(x: TensorSpec, scalar: Scalar | TensorSpec) -> DType:
    """The dtype that `with_scalar` gives."""
    number = scalar if isinstance(scalar, TensorSpec) else np.asarray(whole_if_possible(scalar))
    operands = [(x.dtype, False), (number.dtype, type(scalar) in (int, float))]
    return dtypes.common_in_nd4j(operands, "numbers")


def comparable(x: Array, scalar: Scalar) -> Array:
    """Prepare a scalar for comparison with `x`: round it to a float dtype, or keep it exact."""
    if not dtypes.is_float(x.dtype):
        return np.asarray(whole_if_possible(scalar))
    with np.errstate(over="ignore"):
        return np.asarray(scalar).astype(x.dtype)


def further_from_zero(x: Array, y: Array) -> Array:
    return np.where((magnitude(x) > magnitude(y)) | np.isnan(x), x, y)


def nearer_to_zero(x: Array, y: Array) -> Array:
    return np.where((magnitude(x) < magnitude(y)) | np.isnan(x), x, y)


def distance(x: Array, y: Array) -> Array:
    """`|x - y|`, to compare with a tolerance. It neither wraps round nor warns."""
    with np.errstate(over="ignore", invalid="ignore"):
        if dtypes.is_float(x.dtype) or dtypes.is_float(y.dtype):
            return np.asarray(np.abs(np.subtract(x, y)), np.float64)
        left, right = magnitude(x).astype(np.uint64), magnitude(y).astype(np.uint64)
        gap = np.maximum(left, right) - np.minimum(left, right)
        return np.where((x < 0) == (y < 0), gap, np.add(left, right, dtype=np.float64))


def are_near(x: Array, y: Array) -> Array:
    return np.less_equal(distance(x, y), _NEARNESS)


@in_float32
def nearest_remainder(x: Array, y: Array) -> Array:
    """IEEE 754's remainder. It is exact, which `x - y * round(x / y)` is not."""
    rest = fmod(x, y)
    with np.errstate(over="ignore", invalid="ignore"):
        size, step = magnitude(rest), magnitude(y)
        if x.dtype.kind == "f":
            is_odd = np.fmod(np.abs(x), step + step) >= step
        else:
            is_odd = divide(x, y) % 2 == 1
        overshoots = (size > step - size) | ((size == step - size) & is_odd)
        beyond = np.where((rest < 0) == (y < 0), rest - y, rest + y)
    return np.where(overshoots, beyond, rest)
