"""Remember what an op's rules say of a call, under its shapes, dtypes and options.

The shape rule and the contract cost far more than a small kernel. So for each such key we cache a
"route": a function that does only the work that remains.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from numpy import ndarray

from ..formulas import definitions
from ..ir.variable import map_leaves
from ..signature import binding, shape_rules
from ..signature.descriptor import Descriptor
from ..signature.kernel_functions import parameter_names
from ..values.specs import TensorSpec, with_shape
from .op import Arguments, Op

_MOST_KEYS = 4096
_routes: dict[object, Callable[..., Any]] = {}
find_route = _routes.get


def key_of(cls: Any, arguments: Arguments, kernel: bool = False) -> object:
    """The cache key of a call. Only calls whose tensors need no conversion find a route by it."""
    key = [cls, kernel]
    for name, value in arguments.items():
        if type(value) is ndarray:
            key += value.shape, value.dtype
        elif value is None or name in _unread_options(cls):
            key.append(type(value))
        elif name not in _tensor_names(cls):
            key += type(value), value
        elif type(value) is list and all(type(member) is ndarray for member in value):
            key.append(tuple([(member.shape, member.dtype) for member in value]))
        else:
            return None
    return tuple(key)


def convert_arguments(
    cls: type[Op], arguments: Arguments, kernel: bool = False
) -> tuple[Arguments, object]:
    converted = binding.for_kernel(cls.descriptor, binding.bind(cls.descriptor, arguments))
    return converted, key_of(cls, converted, kernel)


@functools.cache
def _tensor_names(cls: type[Op]) -> frozenset[str]:
    return frozenset(one.name for one in cls.descriptor.parameters if one.kind == "tensor")


@functools.cache
def _unread_options(cls: type[Op]) -> frozenset[str]:
    """The options that no shape rule or condition reads, and whose values the key leaves out.

    Otherwise a learning rate that differs in each call would never find its route.
    """
    descriptor = cls.descriptor
    rule = shape_rules.function_of(descriptor)
    names = [parameter.name for parameter in descriptor.parameters]
    read = {*(descriptor.contract.facts if descriptor.contract else ())}
    read.update((parameter_names(rule) or names) if rule else ())
    return frozenset(
        parameter.name
        for parameter in descriptor.parameters
        if parameter.kind in ("seed", "tensor_list")
        or (
            parameter.kind in ("real", "scalar")
            and parameter.name not in read
            and not parameter.many
        )
    )


def cache_route(key: object, route: Callable[..., Any]) -> Callable[..., Any]:
    if len(_routes) >= _MOST_KEYS:
        _routes.clear()
    _routes[key] = route
    return route


def specs_of(descriptor: Descriptor, arguments: Arguments) -> tuple[TensorSpec, ...]:
    """The output specs, found without the tensors' elements, so that other calls can reuse them."""
    values = binding.for_rule(descriptor, arguments)
    return definitions.specs_by_rule(
        descriptor, map_leaves(values, lambda spec: with_shape(spec, spec.shape), TensorSpec)
    )
