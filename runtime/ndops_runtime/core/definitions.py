"""Ops that the schema defines in terms of other ops."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..signature.descriptor import Descriptor
from ..signature.kernel_module import call_by_name
from ..values.specs import TensorSpec, with_shape
from ..values.types import Symbolic
from .stock import stock


def evaluated(descriptor: Descriptor, arguments: Mapping[str, object]) -> list[Any]:
    """The outputs that are present: Variables, or arrays where they rest on no Variable."""
    assert descriptor.definition is not None
    result = call_by_name(descriptor.definition, arguments)
    is_one = len(descriptor.outputs) == 1 and not descriptor.outputs[0].many
    return [output for output in ([result] if is_one else result) if output is not None]


def traced_specs(descriptor: Descriptor, values: Mapping[str, object]) -> tuple[TensorSpec, ...]:
    """The outputs' specs, from building the definition in a graph of its own."""
    graph = stock.Graph(seed=0)

    def stand_in(name: str, value: object) -> object:
        if isinstance(value, list):
            return [stand_in(f"{name}[{at}]", member) for at, member in enumerate(value)]
        if not isinstance(value, TensorSpec):
            return value
        placeholder = graph.placeholder(name)
        placeholder.spec = value  # which may be a list's, or hold a constant's value
        return placeholder

    outputs = evaluated(descriptor, {name: stand_in(name, value) for name, value in values.items()})
    specs = (
        output.spec if isinstance(output, Symbolic) else graph.constant(str(at), output).spec
        for at, output in enumerate(outputs)
    )
    return tuple(with_shape(spec, spec.shape) for spec in specs)
