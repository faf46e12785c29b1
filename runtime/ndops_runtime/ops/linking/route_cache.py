"""Cache the translation of a linked function's calls that must go through slots.

Translating a call takes far longer than a small kernel. The translation depends only on the
options, and on the shapes and dtypes of the tensors. So it is cached under those, as a "route": a
function that passes the tensors straight to the catalogue's function.
"""
# mypy: disable-error-code="type-var, no-any-return"

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy import ndarray

from ...errors import BAD_CALL
from ...ir.variable import leaves_in, map_leaves
from ...signature.descriptor import Descriptor, Parameter
from ...values.types import DType, TensorList
from .. import eager_execution
from ..catalogue import catalogue
from ..op import Op, arguments_of
from ..results import add_node
from .argument_names import read_call
from .linked_op import converted_dtypes, result_dtype, written_arguments

_Result = TypeVar("_Result")
_Route: TypeAlias = Callable[[Sequence[Any]], Any]
"""Given the tensors of a call, it calls the catalogue's function."""
_Takes: TypeAlias = Literal["option", "tensor", "tensors", "tensor_or_slots"]
"""What a parameter takes. The last is a tensor whose Python values may go into iArgs instead."""
_MOST_ROUTES = 4096
_LONGEST_OPTION = 64
_routes: dict[object, _Route | None] = {}


def run_by_slots(cls: type[Op], *values: Any, result_type: Any = None) -> _Result:
    """`values` are the op's arguments, in the order of its parameters."""
    tensors: list[Any] = []
    try:
        key = _key(cls, values, tensors)
        route = _routes.get(key) or _remembered_route(key, cls, values)
    except BAD_CALL:
        route = None
    if route is None:  # the op's class runs any call, or says what is wrong with it
        return add_node(cls, *values, result_type=result_type)
    return route(tensors) if result_type is None else result_type(*route(tensors))


@functools.cache
def _what_each_takes(cls: type[Op]) -> list[_Takes]:
    target = catalogue.op_class(cls.descriptor.links_to).descriptor

    def takes(parameter: Parameter) -> _Takes:
        meaning = parameter.meaning
        if parameter.name == "more_inputs":
            return "tensors"
        meant = target.parameter(meaning.target) if meaning and meaning.role == "value" else None
        if meant is None or meant.kind != "tensor":
            return "option"
        return (
            "tensor_or_slots" if parameter.argument_slot else "tensors" if meant.many else "tensor"
        )

    return list(map(takes, cls.descriptor.parameters))


def _key(cls: type[Op], values: Sequence[Any], tensors: list[Any]) -> object:
    """The cache key of a call. The tensors, whose elements it omits, are appended to `tensors`."""
    key: list[object] = [cls]
    for value, takes in zip(values, _what_each_takes(cls), strict=True):  # type: ignore[arg-type]
        key.append(None if value is None else _key_of_value(value, takes, tensors))
    return tuple(key)


def _key_of_value(value: Any, takes: _Takes, tensors: list[Any]) -> object:
    kind = type(value)
    if kind is int or kind is str:
        return value
    if kind is ndarray:
        is_small = takes == "option" and value.size <= _LONGEST_OPTION
        if is_small and value.dtype.kind in ("iub" if value.ndim else "iubf"):
            return value.shape, value.dtype, value.tobytes()
        tensors.append(value)
        return value.shape, value.dtype
    if kind is list or kind is tuple:
        if takes == "tensor" and value:
            array = np.asarray(value)
            tensors.append(value)
            return tuple, array.shape, array.dtype
        takes = "tensor" if takes == "tensors" else takes
        return list, *[_key_of_value(member, takes, tensors) for member in value]
    if kind is TensorList:
        tensors.append(value)
        return kind
    if kind is float or isinstance(value, np.generic):
        return kind, value.hex() if kind is float else value.tobytes()  # since 0.0 == -0.0
    if isinstance(value, (bool, np.dtype, type, range)):
        return kind, value
    raise TypeError("only plain values are remembered")


def _remembered_route(key: object, cls: type[Op], values: Sequence[Any]) -> _Route | None:
    if len(_routes) >= _MOST_ROUTES:
        _routes.clear()
    route = _routes[key] = None if key in _routes else _new_route(cls, values)
    return route


def _new_route(cls: type[Op], values: Sequence[Any]) -> _Route | None:
    """Translate one call, and note by identity which argument each tensor became.

    Returns None if a tensor cannot be followed, so that the call cannot be cached.
    """
    own, all_takes = cls.descriptor, _what_each_takes(cls)  # type: ignore[arg-type]
    values = list(map(_distinct_object, values, all_takes))
    tensors: list[Any] = []
    _key(cls, values, tensors)
    arguments = written_arguments(
        own, {p.name: v for p, v in zip(own.parameters, values, strict=True)}
    )
    wanted = result_dtype(own, arguments)
    call, unbound = read_call(own, arguments)
    target, places = call.descriptor, {id(tensor): at for at, tensor in enumerate(tensors)}
    fixed, single, several = {}, {}, {}
    for meant in target.parameters:
        value = unbound[meant.name]
        if meant.kind not in ("tensor", "tensor_list") or value is None:
            fixed[meant.name] = arguments_of(call)[meant.name]
        elif id(value) in places:
            single[meant.name] = places[id(value)]
        elif meant.many and all(id(member) in places for member in value):
            several[meant.name] = [places[id(member)] for member in value]
        elif leaves_in(value, ndarray):
            return None  # the route must keep no array, as a result could be a view of it
        else:
            fixed[meant.name] = map_leaves(value, lambda leaf: leaf)  # a copy that no caller holds
    if len({*single.values()}.union(*several.values())) < len(tensors):
        return None  # a tensor's elements have become an option
    function = getattr(getattr(catalogue, target.namespace), target.function_name)

    def route(tensors: Sequence[Any]) -> Any:
        given = fixed.copy()
        for name, at in single.items():
            given[name] = tensors[at]
        for name, members in several.items():
            given[name] = [tensors[at] for at in members]
        result = function(**given)
        return result if wanted is None else _cast_result(target, result, wanted)

    return route


def _distinct_object(value: Any, takes: _Takes) -> Any:
    """The value as an object of its own, since a call may give one tensor twice."""
    if type(value) is ndarray:
        return value.view()
    if type(value) not in (list, tuple):
        return value
    return (
        (*value,) if takes != "tensors" else tuple(_distinct_object(one, "tensor") for one in value)
    )


def _cast_result(target: Descriptor, result: Any, wanted: DType) -> Any:
    if type(result) is ndarray:
        return catalogue.base.cast(result, wanted)
    outputs = eager_execution.flatten(target, result)
    dtypes = iter(converted_dtypes(target, [output.dtype for output in outputs], wanted))
    result = tuple(result) if isinstance(result, tuple) else result
    return map_leaves(result, lambda output: catalogue.base.cast(output, next(dtypes)), ndarray)
