"""The functions that a compiled plan calls beside the kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..ir.variable import map_leaves
from ..signature.contract import Contract
from ..values.arrays import read_only
from ..values.types import Array, Generator


def random_generator(seed: int, *draw: int) -> Generator:
    """Make a random node's generator from its seed, the run's number and its loops' counters.

    Nodes with the same seed then draw the same numbers, so a gradient can repeat a random mask.
    """
    return np.random.default_rng([seed % 2**64, *map(int, draw)])


def as_condition(predicate: Array) -> bool:
    """Read the condition of a branch or a loop, whose shape was not known in advance."""
    if predicate.size != 1:
        raise ValueError(f"a condition must be one boolean, not of shape {predicate.shape}")
    return bool(predicate)


def present_results(results: Sequence[Array | None]) -> list[Array]:
    """Leave out the optional outputs that a kernel gave as None."""
    return [np.asarray(result) for result in results if result is not None]


def run_read_only(compute: Callable[..., object], /, **arguments: object) -> object:
    """Call a user's kernel with read-only arrays, since other nodes may read them too."""
    return compute(**map_leaves(arguments, read_only, np.ndarray))


def run_with_contract_check(
    contract: Contract, compute: Callable[..., object], /, **arguments: object
) -> object:
    """Check an op's shapes and conditions, which depend on free sizes, and then run it."""
    contract.check_arguments(arguments)
    return compute(**arguments)
