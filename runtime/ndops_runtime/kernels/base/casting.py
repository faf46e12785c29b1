"""Ops that change a tensor's dtype."""

from typing import Any

from ...slots import Slots
from ...types import Array, DType


def cast(x: Array, dtype: DType) -> Array:
    return x.astype(dtype)


def cast_encode(x: Any, dtype: DType) -> Slots:
    """ND4J 1.0.0-M2.1 gives float32 whatever the dArg says, but obeys the iArg."""
    return Slots([x], [dtype])
