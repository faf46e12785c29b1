"""The static type of the result of an op that a formula calls."""

from __future__ import annotations

from collections.abc import Mapping

from ..model import CATALOGUE, Callee, Result
from .builtins_and_methods import of_dtype
from .static_types import (
    NONE,
    Elements,
    Kind,
    KnownFrom,
    StaticType,
    Value,
    computed,
    list_of,
    tensor,
)

_ELEMENTS = {"float32": Elements.FLOATS, "float64": Elements.FLOATS, "bool": Elements.BOOLEANS}


def result_type(callee: Callee, given: Mapping[str, Value]) -> StaticType:
    """`given` has the arguments by parameter name."""
    types = [_output_type(result, callee, given) for result in callee.results]
    if len(types) > 1:
        return list_of(*types)._replace(fields=tuple(result.name for result in callee.results))
    return types[0] if types else NONE


def _output_type(result: Result, callee: Callee, given: Mapping[str, Value]) -> StaticType:
    """An op of the catalogue gives floats for floats, unless its schema states another dtype.

    The exception is an op with several outputs, one of which may have the dtype of its indices.
    """
    dtypes = [given[one.name] for one in callee.inputs if one.kind == "dtype" and one.name in given]
    data = [
        given[one.name].type for one in callee.inputs if one.kind == "data" and one.name in given
    ]
    if callee.module.package != CATALOGUE or result.dtype:
        static_type = of_dtype(given[result.dtype]) if result.dtype in given else None
        static_type = static_type or tensor(_ELEMENTS.get(result.dtype, Elements.ANY))
    elif dtypes or (len(callee.results) > 1 and any(one.kind == "tensor" for one in callee.inputs)):
        static_type = tensor()
    else:
        is_float = any(one.is_float for one in data) and all(
            one.is_float or one.is_weak for one in data
        )
        static_type = tensor(Elements.FLOATS if is_float else Elements.ANY)
    return list_of(static_type) if result.many else static_type


def weak_result_type(
    callee: Callee, given: Mapping[str, Value], takes_arrays: bool
) -> StaticType | None:
    """The type of a result that may be weak, as that of `sqrt(d)` is. None if it never is."""
    inputs = {one.name: one for one in callee.inputs}
    tensors = [value.type for name, value in given.items() if not inputs[name].is_option]
    options = [value.type for name, value in given.items() if inputs[name].is_option]
    names_dtype = any(inputs[name].kind == "dtype" for name in given)
    has_one_result = len(callee.results) == 1 and not callee.results[0].many
    if not tensors or names_dtype or callee.is_random or not has_one_result:
        return None
    if any(option.source != KnownFrom.CALL for option in options):
        return None  # it may be as large as a tensor, as in `broadcast_to(1, x.shape)`
    if all(static_type.is_weak for static_type in tensors):
        is_number = (
            all(static_type.kind in (Kind.PLAIN, Kind.NONE) for static_type in tensors)
            and not options
        )
        return computed(Kind.PLAIN if is_number else Kind.VECTOR, tensors)
    may_be_weak = takes_arrays and all(
        static_type.is_weak or static_type.kind == Kind.UNKNOWN for static_type in tensors
    )
    return computed(Kind.UNKNOWN, tensors) if may_be_weak else None
