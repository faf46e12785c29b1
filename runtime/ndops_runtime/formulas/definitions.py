"""Build an op's definition in a graph: to find its outputs' specs, or to stand in its place."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import BAD_CALL
from ..ir.current_trace import Trace, tracing
from ..ir.stacked_lists import stack_variables
from ..ir.variable import Variable, map_leaves
from ..ops.catalogue import catalogue
from ..ops.op import Op
from ..signature import shape_rules
from ..signature.contract import is_several, pair_with_sizes
from ..signature.descriptor import Descriptor, Output
from ..signature.kernel_functions import call_by_name
from ..values import dtypes
from ..values.specs import TensorSpec, with_shape
from ..values.types import DType
from .operations import size_at
from .weak_values import as_weak, without_weak_mark

_TRIAL_SIZES = (8, 1, 2, 3, 4, 64, 1024)
_MOST_TRACES = 1024
_traced: dict[object, tuple[TensorSpec, ...]] = {}


class DefinedOp(Op):
    """An op whose definition tells the shapes and dtypes of its outputs."""

    __slots__ = ()

    @classmethod
    def __specs_for__(cls, values: Mapping[str, Any]) -> tuple[TensorSpec, ...]:
        return specs_by_rule(cls.descriptor, values)


def specs_by_rule(descriptor: Descriptor, values: Mapping[str, Any]) -> tuple[TensorSpec, ...]:
    """By whichever rule the op has, given `binding.for_rule`'s values."""
    rule = traced_specs if shape_rules.is_by_definition(descriptor) else shape_rules.infer
    return shape_rules.specs_with_contract(descriptor, values, rule)


def runs_by_definition(descriptor: Descriptor) -> bool:
    """Whether the op has a definition, and no kernel."""
    return descriptor.definition is not None and descriptor.kernel is None


def flatten_outputs(descriptor: Descriptor, result: Any) -> list[tuple[Output, Any]]:
    """Flatten what a definition returned into `(output, value)` pairs, without absent outputs."""
    outputs = descriptor.outputs
    values = [result] if len(outputs) == 1 else result if outputs else []
    if result is None and outputs and not (outputs[0].like or outputs[0].present_if):
        raise ValueError("its definition returned None")
    if not isinstance(values, (list, tuple)) or len(values) != len(outputs):
        raise ValueError(f"its definition must return a tuple of {len(outputs)} outputs")
    return [
        (output, member)
        for output, value in zip(outputs, values, strict=True)
        if value is not None
        for member in (value if output.many else [value])
    ]


def build(
    descriptor: Descriptor, arguments: Mapping[str, Any], program: Any
) -> list[tuple[Output, Any]]:
    """Add the definition's nodes. The seeds of its random nodes are derived from the op's seed."""
    assert descriptor.definition is not None
    given, seed = dict(arguments), None
    for parameter in descriptor.parameters:
        value = given.get(parameter.name)
        if parameter.kind == "seed":
            seed, given[parameter.name] = value if isinstance(value, int) else None, None
        elif parameter.kind in ("real", "scalar"):
            given[parameter.name] = as_weak(
                catalogue.base.identity(value) if isinstance(value, Variable) else value
            )
        elif descriptor.contract and (stated := descriptor.contract.inputs.get(parameter.name)):
            given[parameter.name] = map_leaves(
                value, functools.partial(_with_stated_shape, stated.split())
            )
    with tracing(Trace(program, seed)):
        return flatten_outputs(descriptor, call_by_name(descriptor.definition, given))


def _with_stated_shape(words: list[str], x: Variable) -> Variable:
    """Give `x` the rank and the numbers in its schema's `shape`, if the graph left them open."""
    if x.shape is None and any(map(is_several, words)):
        return x
    shape = (None,) * len(words) if x.shape is None else x.shape
    sizes: list[int | None] = []
    for word, size in pair_with_sizes(words, shape) or ():
        sizes += size if is_several(word) else [int(word) if word.isdigit() else size]
    if tuple(sizes) == x.shape:
        return x
    return x.reshape([size_at(x, at) if size is None else size for at, size in enumerate(sizes)])


def in_dtype(value: Any, output: Output, dtype: DType | None, is_lenient: bool = False) -> Any:
    """Cast a definition's result to its output's dtype.

    A change of kind, as from floats to integers, is refused unless the schema states the dtype.
    """
    if dtype is None or value.dtype == dtype or dtype.kind == "U":
        return value
    if not (is_lenient or output.dtype) and dtypes.kind_rank(value.dtype) != dtypes.kind_rank(
        dtype
    ):
        given, wanted = map(dtypes.name_of, (value.dtype, dtype))
        raise ValueError(f"its definition gives {given} for {output.name}, which must be {wanted}")
    return value.astype(dtype)


def as_variable(value: object, program: Any) -> Variable:
    variable: Variable = program.as_variable(without_weak_mark(stack_variables(value)))
    return variable


def traced_specs(descriptor: Descriptor, values: Mapping[str, Any]) -> tuple[TensorSpec, ...]:
    """The outputs' specs, from building the definition in a graph of its own."""
    if descriptor.links_to:  # its arguments may be anything, so they make no key
        return _specs_of_build(descriptor, values)
    bare = {name: _without_value(value) for name, value in values.items() if name != "seed"}
    key = descriptor.definition, *map(_hashable, bare.values())
    if key not in _traced:
        if len(_traced) >= _MOST_TRACES:
            _traced.clear()
        specs = _traced[key] = _specs_despite_free_sizes(descriptor, {**values, **bare})
        return specs
    return _traced.get(key) or _specs_despite_free_sizes(descriptor, values)


def _without_value(value: Any) -> Any:
    """Drop a spec's known value, so that calls share a cache key. Small integer tensors keep it."""
    if isinstance(value, list):
        return list(map(_without_value, value))
    is_telling = (
        isinstance(value, TensorSpec) and value.dtype.kind in "iub" and (value.size or 0) <= 64
    )
    return (
        with_shape(value, value.shape)
        if isinstance(value, TensorSpec) and not is_telling
        else value
    )


def _hashable(value: Any) -> object:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    if isinstance(value, TensorSpec):
        return (
            type(value),
            *value,
            value.elements,
            None if value.value is None else value.value.tobytes(),
        )
    return type(value), value


def _specs_despite_free_sizes(
    descriptor: Descriptor, values: Mapping[str, Any]
) -> tuple[TensorSpec, ...]:
    """The specs from a build of the definition, with made-up sizes if the real ones are free.

    A definition may need a fixed size, as for an option that cannot be a tensor. If all outputs
    state their shapes, only their dtypes are missing, and a build with any sizes gives those.
    """
    try:
        return _specs_of_build(descriptor, values)
    except BAD_CALL:
        stated = descriptor.contract.outputs if descriptor.contract else {}
        for size in _TRIAL_SIZES if len(stated) == len(descriptor.outputs) else ():
            with contextlib.suppress(*BAD_CALL):
                specs = _specs_of_build(descriptor, _with_sizes(descriptor, values, size))
                return tuple(with_shape(spec, None) for spec in specs)
        raise


def _with_sizes(descriptor: Descriptor, values: Mapping[str, Any], size: int) -> dict[str, Any]:
    assert descriptor.contract is not None
    stated = descriptor.contract.inputs

    def fixed(name: str, spec: TensorSpec) -> TensorSpec:
        shape = [None] * len((stated.get(name) or "").split()) if spec.shape is None else spec.shape
        return with_shape(spec, tuple(size if one is None else one for one in shape))

    trial = {
        name: map_leaves(value, functools.partial(fixed, name), TensorSpec)
        for name, value in values.items()
    }
    descriptor.contract.solve(trial)
    return trial


def build_in_new_program(
    descriptor: Descriptor, values: Mapping[str, Any]
) -> tuple[Any, list[tuple[Output, TensorSpec]]]:
    """Build the definition in a new program. Returns that, and each output with its spec."""
    program = catalogue.Graph(seed=0).__ndops__

    def stand_in(name: str, spec: TensorSpec) -> Variable:
        return program.value("placeholder", name, spec, program.top)

    # A literal may overflow a 16-bit float here, though a run computes in float32.
    with program.hiding(), program.with_origin(None), np.errstate(all="ignore"):
        given = {
            name: map_leaves(value, functools.partial(stand_in, name), TensorSpec)
            for name, value in values.items()
        }
        return program, [
            (output, as_variable(value, program).spec)
            for output, value in build(descriptor, given, program)
        ]


def _specs_of_build(descriptor: Descriptor, values: Mapping[str, Any]) -> tuple[TensorSpec, ...]:
    _, results = build_in_new_program(descriptor, values)
    return tuple(
        type(spec)(spec.shape, shape_rules.stated_dtype(output, values) or spec.dtype)
        for output, spec in results
    )
