"""Checks that kernels of many families make."""

import math

from ..values.specs import Size, TensorSpec
from ..values.types import Array


def check_indices(indices: Array | None, size: Size, name: str = "indices") -> None:
    """Refuse an index outside `range(size)`. As in ND4J, none counts from the end."""
    if indices is None or size is None or not indices.size:
        return
    low, high = indices.min(), indices.max()
    if low < 0 or high >= size:
        raise ValueError(
            f"{name} holds {low if low < 0 else high}, which is out of range for size {size}"
        )


def check_size(result: TensorSpec) -> None:
    """Refuse a result so large that NumPy's own count of its elements would overflow."""
    if math.prod(size or 1 for size in result.shape or ()) >= 2**60:
        raise ValueError(f"a result of shape {result.shape} is too large")
