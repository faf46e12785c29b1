"""Look up and apply what schema/java says of an op.

A mapping named for an op gives the form in which Java runs it. One named `training::op` gives
the form in which Java differentiates it, and one named `properties::op` the fields of its Java
class. Each takes the op's arguments by name, and under the name `op` the whole call.
One named `fed::op` only says that Java takes the op's options as tensors too.
"""

from __future__ import annotations

import functools

from ....formulas.expansion import converted_arguments
from ....ir.variable import Variable
from ....ops import op as ops
from ....ops.op import Op
from ....signature import binding
from ....values.specs import TensorSpec
from ...conversion import tools
from ...conversion.mapping import Mapping, flattened, mappings_in

TRAINING, PROPERTIES, FED = "training::", "properties::", "fed::"


@functools.cache
def mappings() -> dict[str, Mapping]:
    return {name: listed[-1] for name, listed in mappings_in("ndops._java").items()}


def _converted(mapping: Mapping, values: dict[str, object]) -> object:
    return mapping.converted(**{name: values[name] for name in mapping.parameter_names})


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
    return [tools.tensor(output) for output in flattened(result)] or None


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
