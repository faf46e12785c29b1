"""Check the arrays that enter a graph."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import BAD_CALL, GraphError
from . import convert, dtypes
from .specs import TensorSpec, fits
from .types import Array, TensorList


def frozen_copy(value: Any, subject: str) -> Array:
    """The graph's own copy. It is read-only, and so is every view that a kernel takes of it."""
    try:
        array = convert.tensor(value).copy(order="C")
    except BAD_CALL as error:
        raise GraphError(f"{subject}: {error}") from None
    array.flags.writeable = False
    return array


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view


def array_for_spec(value: Any, spec: TensorSpec, subject: str) -> Array:
    """`value` as an array that fits `spec`. Raises a GraphError about `subject` if it cannot.

    An array is cast only within its kind, as from float64 to float32. Python integers may also
    become floats.
    """
    try:
        if spec.dtype.kind == "U" and isinstance(value, np.ndarray) and value.dtype == object:
            value = (
                np.array(value.tolist()).reshape(value.shape) if value.size else value.astype(str)
            )
        array = convert.tensor(value)
        if not dtypes.are_same(array.dtype, spec.dtype):
            array = _cast(array, spec, convert.is_weak(value))
    except BAD_CALL as error:
        raise GraphError(f"{subject}: {error}") from None
    if array.shape != spec.shape and not fits(array.shape, spec.shape):
        raise GraphError(f"{subject}: expected shape {spec.shape}, got {array.shape}")
    return array


def list_for_spec(value: object, spec: TensorSpec, subject: str) -> TensorList:
    """A list or a TensorList of arrays that each fit `spec`."""
    if not isinstance(value, (list, tuple, TensorList)):
        raise GraphError(f"{subject}: expected a list of arrays, got {convert.describe(value)}")
    members = (array_for_spec(member, spec, f"{subject}[{at}]") for at, member in enumerate(value))
    return TensorList((member.copy() for member in members), spec.dtype)


def _cast(array: Array, spec: TensorSpec, is_weak: bool) -> Array:
    given, wanted = dtypes.kind_rank(array.dtype), dtypes.kind_rank(spec.dtype)
    is_empty_list = is_weak and not array.size
    if not is_empty_list and not (given and (given == wanted or (is_weak and given < wanted))):
        raise TypeError(f"expected {dtypes.name_of(spec.dtype)}, got {dtypes.name_of(array.dtype)}")
    cast = array.astype(spec.dtype)
    if spec.dtype.kind in "iu" and not np.array_equal(cast, array):
        raise ValueError(f"its values do not fit {spec.dtype}")
    return cast
