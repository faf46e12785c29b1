"""Op calls and their results as JSON, in the recordings and on the way to Java."""

import functools
import json
import math
from pathlib import Path

import numpy as np

import ndops
from ndops_runtime.values import dtypes

RECORDED = Path(__file__).parent / "recorded"
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def _number(value):
    return value if math.isfinite(value) else _NOT_FINITE[str(value)]


def tensor_json(array, digits=None):
    if dtypes.is_float(array.dtype):
        # str gives the fewest digits that tell a narrow float from its neighbours.
        values = [
            float(f"{float(each):.{digits}g}" if digits else str(each)) for each in array.flat
        ]
        data = list(map(_number, values))
    else:
        data = array.ravel().tolist()
    return {"dtype": dtypes.name_of(array.dtype), "shape": list(array.shape), "data": data}


def array_from(tensor):
    dtype, data = dtypes.from_name(tensor["dtype"]), tensor["data"]
    if dtypes.is_float(dtype):
        data = list(map(float, data))
    elif dtype.kind == "u":  # Java has only signed integers
        data = np.array([each % 2**64 for each in data], np.uint64)
    return np.array(data).astype(dtype).reshape(tensor["shape"])


def call_json(op, draw_above=math.inf):
    def input_json(array):
        if dtypes.is_float(array.dtype) and array.size > draw_above:
            return {"dtype": dtypes.name_of(array.dtype), "shape": list(array.shape)}
        return tensor_json(array)

    call = {
        "op": op.op_name,
        "legacy": op.descriptor.legacy is not None,
        "inputs": list(map(input_json, op.inputs)),
        "iArgs": op.i_args,
        "tArgs": list(map(_number, op.t_args)),
        "bArgs": op.b_args,
        "dArgs": list(map(dtypes.name_of, op.d_args)),
        "sArgs": op.s_args,
    }
    return {key: value for key, value in call.items() if value}


def op_from(call, package=ndops):
    return (
        package.DynamicCustomOp.builder(call["op"])
        .add_inputs(*map(array_from, call.get("inputs", ())))
        .add_integer_arguments(*call.get("iArgs", ()))
        .add_floating_point_arguments(*map(float, call.get("tArgs", ())))
        .add_boolean_arguments(*call.get("bArgs", ()))
        .add_data_type_arguments(*call.get("dArgs", ()))
        .add_string_arguments(*call.get("sArgs", ()))
        .build()
    )


@functools.cache
def recordings():
    """The recorded calls of each op."""
    found = {}
    for file in sorted(RECORDED.rglob("*.jsonl")):
        for call in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            found.setdefault(call["op"], []).append(call)
    return found


def agreed(name):
    """The calls that ND4J answered, and that ndops must answer alike."""
    return [
        call for call in recordings().get(name, ()) if "outputs" in call and not call.get("differs")
    ]
