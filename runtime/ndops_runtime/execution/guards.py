"""What a compiled plan calls round the kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..signature.contract import Contract
from ..values.arrays import read_only
from ..values.types import Array, Generator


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


def holding(contract: Contract, compute: Callable[..., object], /, **arguments: object) -> object:
    """Check what free sizes kept from being checked when the node was added."""
    contract.hold(arguments)
    return compute(**arguments)
