"""Look up and apply the mappings in schema/java.

The mapping named `relu` gives the form in which Java runs that op. `training::relu` gives the form
in which Java differentiates it, and `properties::relu` gives the fields of its Java class. Each
takes the op's arguments by name, and the whole call as `op`. `fed::cumsum` only says that Java
accepts tensors for the op's options.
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
from ...conversion.mapping import Mapping, flatten_results, mappings_in

TRAINING, PROPERTIES, FED = "training::", "properties::", "fed::"


@functools.cache
def mappings() -> dict[str, Mapping]:
    return {name: listed[-1] for name, listed in mappings_in("ndops._java").items()}


def _apply_mapping(mapping: Mapping, values: dict[str, object]) -> object:
    return mapping.converted(**{name: values[name] for name in mapping.parameter_names})


def build_form(name: str, op: Op) -> list[Variable] | None:
    """Add the nodes of a form and return its outputs, or None if the op is fine as it is.

    Raises ValueError, with the cause, if Java cannot take the op in any form.
    """
    mapping = mappings().get(name)
    if mapping is None:
        return None
    arguments = converted_arguments(op)
    try:
        result = _apply_mapping(
            mapping, arguments | {"op": ops.from_checked_arguments(type(op), arguments)}
        )
    except tools.Unmet:
        return None
    return [tools.tensor(output) for output in flatten_results(result)] or None


def properties(op: Op) -> dict[str, object]:
    """The fields that Java's gradient reads, and does not take from the slots."""
    mapping = mappings().get(PROPERTIES + op.op_name)
    if mapping is None:
        return {}
    values = _apply_mapping(mapping, binding.for_rule(op.descriptor, op.arguments))
    assert isinstance(values, list)
    named = zip(mapping.outputs, values, strict=True)
    # An option that only a run can tell is an input.
    return {name: value for name, value in named if not isinstance(value, TensorSpec | None)}
