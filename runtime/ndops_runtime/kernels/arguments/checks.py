"""Checks that kernels of many families make."""

from collections.abc import Mapping

import numpy as np

from ...public_paths import public
from ...values.specs import Size, TensorSpec
from ...values.types import Array


def least_and_greatest(integers: Array) -> tuple[int, int]:
    """The extremes of an array that is not empty. On a few, Python is faster than NumPy."""
    if integers.size > 32:
        return int(integers.min()), int(integers.max())
    ascending = sorted(integers.ravel().tolist())
    return ascending[0], ascending[-1]


@public("ndops.kernel_tools")
def check_indices(indices: Array | None, size: Size, name: str = "indices") -> None:
    """Refuse an index outside `range(size)`. As in ND4J, none counts from the end."""
    if indices is None or size is None or not indices.size:
        return
    low, high = least_and_greatest(indices)
    if low < 0 or high >= size:
        raise ValueError(
            f"{name} holds {low if low < 0 else high}, which is out of range for size {size}"
        )


def check_size(result: TensorSpec) -> None:
    """Refuse a result that cannot be allocated, before any work on its parts."""
    np.empty([size or 0 for size in result.shape or ()], result.dtype)  # touches no memory


def check_unused(unused: Mapping[str, object], circumstance: str, **given: object) -> None:
    """Refuse an argument that the call would ignore.

    `unused` maps each ignored parameter to its default, which is the only value that is accepted.
    ND4J ignores such arguments silently, so the function that makes `unused` can also serve as the
    op's `_from_nd4j`. An option that is computed in the run is checked then.
    """
    for name, default in unused.items():
        value = given[name]
        if not isinstance(value, TensorSpec) and value != default:
            raise ValueError(f"{name} has no effect {circumstance}, so leave it out")
