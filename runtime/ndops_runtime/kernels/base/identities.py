"""Ops that pass values on unchanged, and ops that only check them."""

from __future__ import annotations

import numpy as np

from ...values.types import Array


def identity(x: Array) -> Array:
    return x.copy()


def identity_n(xs: list[Array]) -> list[Array]:
    return list(map(np.ndarray.copy, xs))


def assert_true(condition: Array) -> Array:
    if not condition.astype(bool).all():
        raise ValueError("the condition does not hold")
    return np.zeros(condition.shape, condition.dtype)


def check_numerics(x: Array, message: str) -> Array:
    finite = np.isfinite(x)
    if not finite.all():
        raise ValueError(f"{message}: x holds {x[~finite].flat[0]}")
    return x.copy()
