"""ND4J's legacy ops, whose nodes hold their arguments in fields of their own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...ops.op import Op, is_from_catalogue
from ...signature.binding import ALL_AXES
from ...signature.slots import Slots
from .arrays import read_array, write_array
from .properties import properties_of, property_records
from .tables import Record, numbers_in

_SCALAR = (10, 11)
_BROADCAST = (12, 13)
_PLAIN_REDUCTIONS = (5, 6, 7, 8, 9)
_STATISTICS = 17
_RANDOM = 20
_REDUCTIONS = (*_PLAIN_REDUCTIONS, 16, _STATISTICS)

# Java's only class for each of these custom ops is a legacy one: opType, opNum and opName.
_TWINS = {
    "Floor": (1, 18, "floor"),
    "Log1p": (3, 44, "log1p"),
    "cube": (1, 6, "cube"),
    "hardsigmoid": (3, 36, "hard_sigmoid"),
    "hardtanh": (3, 33, "hardtanh"),
    "lrelu": (10, 35, "leakyrelu"),
    "rationaltanh": (3, 37, "rational_tanh"),
    "rectifiedtanh": (3, 38, "rectified_tanh"),
    "reduce_max": (6, 1, "reduce_max"),
    "reduce_mean": (5, 0, "reduce_mean"),
    "reduce_min": (6, 2, "reduce_min"),
    "reduce_norm1": (5, 2, "reduce_norm1"),
    "reduce_norm2": (5, 3, "reduce_norm2"),
    "reduce_norm_max": (5, 4, "reduce_normmax"),
    "reduce_prod": (6, 3, "reduce_prod"),
    "reduce_sqnorm": (5, 7, "reduce_sqnorm"),
    "reduce_stdev": (17, 1, "std"),
    "reduce_sum": (6, 0, "reduce_sum"),
    "relu": (10, 39, "relu"),
    "relu6": (10, 40, "relu6"),
    "rint": (3, 48, "rint"),
    "selu": (3, 42, "selu"),
    "sigmoid": (3, 26, "sigmoid"),
    "softplus": (3, 28, "softplus"),
    "softsign": (3, 34, "softsign"),
    "square": (1, 12, "square"),
    "tanh": (3, 29, "tanh"),
}


def legacy_identity(op: Op) -> tuple[int, int, str] | None:
    """The opType, opNum and opName that the op is saved under, if it is saved as a legacy op."""
    if op.descriptor.legacy:
        return *op.descriptor.legacy, op.op_name
    return _TWINS.get(op.op_name) if is_from_catalogue(op) else None


def substitute_op(node: Record, inputs: Sequence[Variable]) -> Op | None:
    """The op for a legacy node that does not mean what the op of its name does."""
    if node["opType"] == _RANDOM and node.get("opName") == "dropout":  # it does not rescale
        keep = numbers_in(node, "extraParams")[0]
        return catalogue.ops.AlphaDropout(inputs[0], keep, scale=1, shift=0, dropped_value=0)
    return catalogue.ops.Identity(inputs[0]) if _reduces_nothing(node, inputs) else None


def _reduces_nothing(node: Record, inputs: Sequence[Variable]) -> bool:
    """An empty tensor of axes means no reduction here, though it means all axes elsewhere."""
    has_no_axes = len(inputs) > 1 and inputs[1].spec.size == 0
    return node["opType"] in (5, 6, 8) and has_no_axes and inputs[0].shape != ()


def legacy_slots(node: Record, inputs: Sequence[Variable]) -> Slots:
    extras, axes = numbers_in(node, "extraParams"), numbers_in(node, "dimensions")
    if node["opType"] in _SCALAR and "scalar" in node:
        return Slots(inputs, t_args=[*read_array(node["scalar"]).ravel().tolist()[:1], *extras[1:]])
    if node["opType"] == _RANDOM:
        return Slots(inputs, np.asarray(properties_of(node).get("shape", ())).tolist(), extras)
    if node["opType"] not in _REDUCTIONS:
        return Slots(inputs, axes if node["opType"] in _BROADCAST else (), extras)
    stated = properties_of(node)
    keepdims = stated.get("keepDims", numbers_in(node, "extraBools") or [False])[0]
    flags = [
        keepdims,
        *(stated.get("biasCorrected", [True]) if node["opType"] == _STATISTICS else ()),
    ]
    if "dimensionz" in stated:
        axes = read_array(stated["dimensionz"][0]).ravel().tolist()
    return Slots(inputs, axes, extras, list(map(bool, flags)))


def legacy_fields(op_type: int, slots: Slots, properties: dict[str, object]) -> Record:
    """The fields that hold the slots. A reduction also states them among the op's `properties`."""
    if op_type in _SCALAR:
        dtype = slots.inputs[0].dtype
        with np.errstate(all="ignore"):
            scalar = np.array(slots.t_args[0] if slots.t_args else 0).astype(dtype)
        return {"scalar": write_array(scalar)}
    if op_type not in _REDUCTIONS:
        return {"dimensions": slots.i_args} if op_type in _BROADCAST else {}
    stated = {
        "keepDims": bool(slots.get("b_args", 0)),
        "dimensionz": np.array(slots.i_args or (ALL_AXES,), np.int32),
        **({"biasCorrected": bool(slots.get("b_args", 1))} if op_type == _STATISTICS else {}),
    }
    return {
        "dimensions": stated["dimensionz"],
        "extraBools": [stated["keepDims"], True] if op_type in _PLAIN_REDUCTIONS else [],
        "properties": property_records(stated | properties),
    }
