"""An op as the fields of a node's record."""

from __future__ import annotations

from ...ops.op import Op, is_from_catalogue
from ...signature.slots import Slots
from .arrays import code_in_file
from .legacy_ops import legacy_fields, legacy_identity
from .nodes_from_java import class_named
from .op_hash import op_hash
from .properties import java_properties, property_records
from .tables import CUSTOM, USER_DEFINED, Record

# Where several Java classes share an op's hash, the alias that picks the right one.
_CLASS_NAMES = {"zeros_as": "zeroslike"}


def op_fields(op: Op, slots: Slots) -> Record:
    properties = java_properties(op, slots) if is_from_catalogue(op) and slots.inputs else {}
    if (identity := legacy_identity(op)) and slots.inputs:
        op_type, number, name = identity
        return {
            "opType": op_type,
            "opNum": number,
            "opName": name,
            "extraParams": slots.t_args,
            "properties": property_records(properties),
            **legacy_fields(op_type, slots, properties),
        }
    # Java must not take a user's op for the catalogue's op of its name.
    is_namesake = not is_from_catalogue(op) and class_named(op.op_name) is not None
    return {
        "opType": USER_DEFINED if is_namesake else CUSTOM,
        "opNum": -1 if is_namesake else op_hash(op.op_name),
        "opName": _CLASS_NAMES.get(op.op_name, op.op_name),
        "extraInteger": slots.i_args,
        "extraParams": slots.t_args,
        "extraBools": slots.b_args,
        "extraTypes": list(map(code_in_file, slots.d_args)),
        "extraStrings": slots.s_args,
        "properties": property_records(properties),
    }
