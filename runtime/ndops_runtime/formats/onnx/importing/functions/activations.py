"""PRelu, and the activation that one of onnxruntime's fused ops names in an attribute."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .....ir.variable import Variable
from ....conversion import tools
from ....importing.context import current_import
from ....importing.importer import mappings_of


def prelu(X: Variable, slope: Variable) -> Variable:
    """The slope is a weight even if it is a single number."""
    return tools.where(X < 0, X * current_import().hints.with_role(slope, None), X)


def apply_by_name(
    x: Variable, op_type: str, parameters: Sequence[float] = (), **named: float | None
) -> Any:
    """ONNX's op of that name, in its oldest form, where its parameters are all attributes.

    As in onnxruntime, a parameter that the op does not have is passed over.
    """
    if not op_type:
        return x
    for mapping in mappings_of("ONNX").get(op_type, [])[:1]:
        defaults = {one.name: one.default for one in mapping.attributes}
        are_numbers = all(isinstance(default, float) for default in defaults.values())
        if len(mapping.inputs) == 1 and are_numbers:
            given: dict[str, object] = dict(zip(defaults, parameters, strict=False))
            given |= {name: named[name] for name in defaults if named.get(name) is not None}
            (output,) = mapping.converted(**{mapping.inputs[0]: x}, **defaults | given)
            return output
    tools.refuse(f"activation={op_type!r} is not supported")
