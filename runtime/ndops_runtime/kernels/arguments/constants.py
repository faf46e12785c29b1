"""Shapes that only the arguments' values tell, which a graph knows if they are all constants."""

from collections.abc import Callable, Mapping
from typing import Any

from ...values.specs import TensorSpec


def exact_if_constant(
    kernel: Callable[..., Any], values: Mapping[str, object], *specs: TensorSpec
) -> list[TensorSpec]:
    """Return `specs`, or those of the kernel's results if it can run on a shape rule's `values`."""
    arrays = {name: one.value for name, one in values.items() if isinstance(one, TensorSpec)}
    if any(array is None for array in arrays.values()):
        return list(specs)
    results = kernel(**{**values, **arrays})
    return [TensorSpec(one.shape, one.dtype) for one in (results if len(specs) > 1 else [results])]
