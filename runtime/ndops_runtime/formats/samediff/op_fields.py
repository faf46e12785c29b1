"""An op as the fields of a node's record."""

from __future__ import annotations

from ...core.op import Op, is_stock
from ...signature.slots import Slots
from . import java_support
from .arrays import code_in_file
from .legacy import legacy_fields, legacy_identity
from .op_hash import op_hash
from .properties import java_properties
from .tables import CUSTOM, Record


def op_fields(op: Op, slots: Slots) -> Record:
    if (identity := legacy_identity(op)) and slots.inputs:
        op_type, number, name = identity
        return {
            "opType": op_type,
            "opNum": number,
            "opName": name,
            **legacy_fields(op_type, slots),
        }
    return {
        "opType": CUSTOM,
        "opNum": op_hash(op.op_name),
        "opName": java_support.CLASS_NAMES.get(op.op_name, op.op_name),
        "extraInteger": slots.i_args,
        "extraParams": slots.t_args,
        "extraBools": slots.b_args,
        "extraTypes": list(map(code_in_file, slots.d_args)),
        "extraStrings": slots.s_args,
        "properties": java_properties(op.op_name, slots) if is_stock(op) and slots.inputs else [],
    }
