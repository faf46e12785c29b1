"""Look up and apply what schema/java says of an op.

A mapping named for an op gives the form in which Java runs it. One named `training::op` gives
the form in which Java differentiates it, and one named `properties::op` the fields of its Java
class. Each takes the op's arguments by name, and under the name `op` the whole call.
One named `fed::op` only says that Java takes the op's options as tensors too.
"""

from __future__ import annotations

import functools
import importlib

from ....formulas.expansion import converted_arguments
from ....ir.variable import Variable
from ....ops import op as ops
from ....ops.op import Op
from ....signature import binding
from ....values.specs import TensorSpec
from ...conversion import tools
from ...conversion.mapping import Mapping

TRAINING, PROPERTIES, FED = "training::", "properties::", "fed::"


@functools.cache
def mappings() -> dict[str, Mapping]:
    listed: list[Mapping] = importlib.import_module("ndops._java").MAPPINGS
    return {name: mapping for mapping in listed for name in mapping.names}


def _converted(mapping: Mapping, values: dict[str, object]) -> object:
    names = [name.strip("*?") for name in mapping.inputs]
    names += [attribute.name for attribute in mapping.attributes]
    return mapping.converted(**{name: values[name] for name in names})


def built_form(name: str, op: Op) -> list[Variable] | None:
    """Add the nodes of a form, and give its outputs. None says that the op needs no other form.

    Raises ValueError with the cause if there is none that would do.
    """
    mapping = mappings().get(name)
    if mapping is None:
        return None
    arguments = converted_arguments(op)
    try:
        result = _converted(mapping, arguments | {"op": ops.assembled(type(op), arguments)})
    except tools.Unmet:
        return None
    return [tools.tensor(output) for output in _flattened(result)] or None


def _flattened(result: object) -> list[object]:
    if isinstance(result, (list, tuple)):
        return [leaf for member in result for leaf in _flattened(member)]
    return [] if result is None else [result]


def properties(op: Op) -> dict[str, object]:
    """The fields that Java's gradient reads, and does not take from the slots."""
    mapping = mappings().get(PROPERTIES + op.op_name)
    if mapping is None:
        return {}
    values = _converted(mapping, binding.for_rule(op.descriptor, op.arguments))
    assert isinstance(values, list)
    named = zip(mapping.outputs, values, strict=True)
    # An option that only a run can tell is an input.
    return {name: value for name, value in named if not isinstance(value, TensorSpec | None)}
