"""Follow sizes through the small integer tensors that shapes are computed in.

A spec's `elements` hold in every run. They start from sizes that are known, and from constants
that have no name; a user may set a named one. They pass only through ops whose schema says how,
with `elementsFrom`. Such an op's own kernel is run on stand-ins, so no rule is stated twice.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from ..errors import BAD_CALL
from ..values.dtypes import BOOL
from ..values.specs import TensorListSpec, TensorSpec, with_elements
from ..values.types import Array, DType
from . import op as ops
from .calls import execute
from .op import Op
from .variable import Variable, mapped, variables_in

MOST_ELEMENTS = 64


def with_known_elements(op: Op, specs: list[TensorSpec]) -> list[TensorSpec]:
    """The specs of the op's outputs, with what is known of their elements."""
    source = op.descriptor.elements_from
    if not source or ops.overrides(op, "compute") or not all(map(_is_small, specs)):
        return specs
    try:
        found = _from_sizes(op) if source == "sizes" else _from_elements(op, source == "copies")
    except BAD_CALL:
        return specs  # a run will say what is wrong, if one ever comes here
    if found is None:
        return specs
    return [
        with_elements(spec, tuple(np.where(is_known, values.astype(object), np.array(None)).flat))
        for spec, (values, is_known) in zip(specs, found, strict=True)
    ]


def shaped(elements: Sequence[object], variable: Variable, dtype: DType) -> Array:
    """The elements in the shape of a Variable that has no free size."""
    return np.array(elements, dtype).reshape([size or 0 for size in variable.shape or ()])


def _is_small(spec: TensorSpec) -> bool:
    is_countable = spec.dtype.kind in "iub" and not isinstance(spec, TensorListSpec)
    return is_countable and spec.size is not None and spec.size <= MOST_ELEMENTS


def _run(op: Op, stand_in: Callable[[str, Variable], Array]) -> Sequence[Array]:
    arguments = {
        name: mapped(value, functools.partial(stand_in, name))
        for name, value in ops.arguments_of(op).items()
    }
    return execute(op.replace(**arguments))


def _from_sizes(op: Op) -> list[tuple[Array, Array]] | None:
    """What comes out the same for two values of the free sizes does not rest on them."""
    if any(variable.shape is None for variable in variables_in(ops.arguments_of(op))):
        return None

    def results(free: int) -> Sequence[Array]:
        def hollow(_: str, variable: Variable) -> Array:
            shape = [free if size is None else size for size in variable.shape or ()]
            return np.broadcast_to(np.zeros((), variable.dtype), shape)

        return _run(op, hollow)

    return [(first, first == second) for first, second in zip(results(0), results(1), strict=True)]


def _elements_of(variable: Variable) -> Sequence[int | None]:
    spec = variable.spec
    if spec.value is not None and not variable.program.is_named(variable):
        return list(spec.value.flat)
    return spec.elements or [None] * (spec.size or 0)


def _from_elements(op: Op, is_copying: bool) -> list[tuple[Array, Array]] | None:
    """An op that copies takes its elements from its inputs of any dtype; the others steer it."""
    arguments = ops.arguments_of(op)
    if not all(_is_small(variable.spec) for variable in variables_in(arguments)):
        return None
    elements = {variable: _elements_of(variable) for variable in variables_in(arguments)}
    masks = {
        variable: shaped([item is not None for item in items], variable, BOOL)
        for variable, items in elements.items()
    }
    data = {
        parameter.name
        for parameter in op.descriptor.parameters
        if parameter.kind == "tensor" and (parameter.dtypes == "any" or not is_copying)
    }
    steering = variables_in({name: value for name, value in arguments.items() if name not in data})
    if not any(mask.any() for mask in masks.values()):
        return None
    if not all(masks[variable].all() for variable in steering):
        return None

    def values(_: str, variable: Variable) -> Array:
        filled = [1 if item is None else item for item in elements[variable]]
        return shaped(filled, variable, variable.dtype)

    def flags(name: str, variable: Variable) -> Array:
        return masks[variable].astype(variable.dtype) if name in data else values(name, variable)

    results = _run(op, values)
    if all(mask.all() for mask in masks.values()):
        return [(result, np.ones(result.shape, BOOL)) for result in results]
    if is_copying:
        return list(zip(results, _run(op, flags), strict=True))
    is_known = np.logical_and.reduce(np.broadcast_arrays(*masks.values()))
    return [(result, np.broadcast_to(is_known, result.shape)) for result in results]
