"""Arithmetic between a tensor and one number."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import convert, dtypes
from ...specs import TensorSpec
from ...types import Array, Scalar


def _whole_if_possible(scalar: Scalar) -> Scalar:
    """A tArg is always a double, so a whole one must not turn integers into floats."""
    return (
        int(scalar)
        if type(scalar) is float and scalar.is_integer() and abs(scalar) < 2**63
        else scalar
    )


def _operands(x: Array, scalar: Scalar) -> Sequence[Array]:
    return convert.operands(
        "numbers", x, scalar if dtypes.is_float(x.dtype) else _whole_if_possible(scalar)
    )


def scalar_op_specs(x: TensorSpec, scalar: Scalar | TensorSpec) -> TensorSpec:
    number = scalar if isinstance(scalar, TensorSpec) else np.asarray(_whole_if_possible(scalar))
    operands = [(x.dtype, False), (number.dtype, type(scalar) in (int, float))]
    return TensorSpec(x.shape, dtypes.common(operands, "numbers"))


def add_scalar(x: Array, scalar: Scalar) -> Array:
    return np.add(*_operands(x, scalar))
