"""What is known of the result of an op that a formula calls."""

from __future__ import annotations

from collections.abc import Mapping

from .bodies import CATALOGUE
from .callees import Callee, Result
from .functions import of_dtype
from .sorts import NONE, Elements, Kind, Sort, Source, Value, computed, list_of, tensor

_ELEMENTS = {"float32": Elements.FLOATS, "float64": Elements.FLOATS, "bool": Elements.BOOLEANS}


def result_sort(callee: Callee, given: Mapping[str, Value]) -> Sort:
    """`given` has the arguments by parameter name."""
    sorts = [_output_sort(result, callee, given) for result in callee.results]
    if len(sorts) > 1:
        return list_of(*sorts)._replace(fields=tuple(result.name for result in callee.results))
    return sorts[0] if sorts else NONE


def _output_sort(result: Result, callee: Callee, given: Mapping[str, Value]) -> Sort:
    """The catalogue's schema states the dtype of each output that floats do not make a float.

    The exception is one of several outputs, which may follow the dtype of an input of indices.
    """
    dtypes = [given[one.name] for one in callee.inputs if one.kind == "dtype" and one.name in given]
    data = [
        given[one.name].sort for one in callee.inputs if one.kind == "data" and one.name in given
    ]
    if callee.module.package != CATALOGUE or result.dtype:
        sort = of_dtype(given[result.dtype]) if result.dtype in given else None
        sort = sort or tensor(_ELEMENTS.get(result.dtype, Elements.ANY))
    elif dtypes or (len(callee.results) > 1 and any(one.kind == "tensor" for one in callee.inputs)):
        sort = tensor()
    else:
        is_float = any(one.is_float for one in data) and all(
            one.is_float or one.is_weak for one in data
        )
        sort = tensor(Elements.FLOATS if is_float else Elements.ANY)
    return list_of(sort) if result.many else sort


def weak_result_sort(callee: Callee, given: Mapping[str, Value], takes_arrays: bool) -> Sort | None:
    """The sort of a result that may be weak, as that of `sqrt(d)` is. None if it never is."""
    inputs = {one.name: one for one in callee.inputs}
    tensors = [value.sort for name, value in given.items() if not inputs[name].is_option]
    options = [value.sort for name, value in given.items() if inputs[name].is_option]
    names_dtype = any(inputs[name].kind == "dtype" for name in given)
    has_one_result = len(callee.results) == 1 and not callee.results[0].many
    if not tensors or names_dtype or callee.is_random or not has_one_result:
        return None
    if any(option.source != Source.CALL for option in options):
        return None  # it may be as large as a tensor, as in `broadcast_to(1, x.shape)`
    if all(sort.is_weak for sort in tensors):
        is_number = all(sort.kind in (Kind.PLAIN, Kind.NONE) for sort in tensors) and not options
        return computed(Kind.PLAIN if is_number else Kind.VECTOR, tensors)
    may_be_weak = takes_arrays and all(
        sort.is_weak or sort.kind == Kind.UNKNOWN for sort in tensors
    )
    return computed(Kind.UNKNOWN, tensors) if may_be_weak else None
