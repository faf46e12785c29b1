"""Ops that pass values on unchanged."""

from ...types import Array


def identity(x: Array) -> Array:
    return x.copy()
