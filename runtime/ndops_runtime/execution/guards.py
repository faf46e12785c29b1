"""What a compiled plan calls round the kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..core import calls
from ..core.op import Op
from ..values.arrays import conformed, read_only
from ..values.specs import TensorSpec
from ..values.types import Array, Generator, TensorList


def generator(seed: int, *draw: int) -> Generator:
    """For a run's number and the trips of the loops round the node.

    Nodes with one seed draw alike for the same numbers, so a gradient can repeat a random mask.
    """
    return np.random.default_rng([seed % 2**64, *map(int, draw)])


def truth(predicate: Array) -> bool:
    if predicate.size != 1:
        raise ValueError(f"a condition must be one boolean, not of shape {predicate.shape}")
    return bool(predicate)


def present(results: Sequence[Array | None]) -> list[Array]:
    return [np.asarray(result) for result in results if result is not None]


def guarded(compute: Callable[..., object], /, **arguments: object) -> object:
    """Keep a user's kernel from changing arrays that other nodes read too."""
    return compute(**{name: _protected(value) for name, value in arguments.items()})


def _protected(value: object) -> object:
    if isinstance(value, list):
        return list(map(_protected, value))
    return read_only(value) if isinstance(value, np.ndarray) else value


def checked(op: Op, specs: Sequence[TensorSpec], result: object) -> list[Array | TensorList]:
    """Hold a user's kernel to the specs that later nodes were built on."""
    results = calls.flatten(op, result)
    if len(results) != len(specs):
        raise ValueError(
            f"the kernel gave {len(results)} outputs, where its specs promise {len(specs)}"
        )
    subject = f"{op.op_name}'s result does not fit its output_specs"
    return [
        value if isinstance(value, TensorList) else conformed(value, spec, subject)
        for value, spec in zip(results, specs, strict=True)
    ]
