"""Let one mapping call another, as in `nodes.of('AveragePool', x)`."""

from __future__ import annotations

from typing import Any

from ....conversion.foreign_nodes import arguments_for
from ....importing.context import current_import
from ....importing.importer import mappings_of
from ... import tensors
from ...opsets import NEWEST


def of(op_type: str, *inputs: object, **changed: object) -> Any:
    """Import a node of `op_type`, and return its output, or a list of several.

    It gets the current node's attributes. A keyword replaces one, and None removes it.
    """
    own = current_import().node
    attributes = {
        name: one for name, one in {**own.attributes, **changed}.items() if one is not None
    }
    node = own._replace(op_type=op_type, attributes=attributes)
    mapping = next(one for one in mappings_of("ONNX")[op_type] if one.holds_for(NEWEST))
    found = mapping.converted(**arguments_for(mapping, node, inputs, tensors.dtype_of))
    return found[0] if isinstance(found, list) and len(found) == 1 else found
