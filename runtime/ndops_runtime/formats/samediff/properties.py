"""The named properties from which Java rebuilds an op's config.

Java runs a custom op from its slots, but takes gradients from the config, so the two must agree.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...ops.op import Op
from ...signature.slots import Slots
from .arrays import write_array
from .java import forms
from .tables import Record

_PADDING_MODES = ("VALID", "SAME", "CAUSAL")
# The spatial axes of each convolution, and whether its config calls the mode isSameMode.
_CONVOLUTIONS = {
    "conv1d": (("",), False),
    "conv2d": ("HW", False),
    "sconv2d": ("HW", False),
    "depthwise_conv2d": ("HW", False),
    "deconv2d": ("HW", True),
    "conv3dnew": ("DHW", False),
    "deconv3d": ("DHW", True),
}
_FIELD_BY_TYPE = {bool: "b", int: "l", float: "d", str: "s"}
"""Java sets a field of any kind of integer from a long."""


def property_records(properties: Mapping[str, Any]) -> list[Record]:
    return [
        {"name": name, "a": [write_array(value)]}
        if isinstance(value, np.ndarray)
        else {"name": name, _FIELD_BY_TYPE[type(value)]: [value]}
        for name, value in properties.items()
    ]


def properties_of(node: Record) -> dict[str, Sequence[Any]]:
    """The values of each property that has any."""
    return {
        each.get("name", ""): each[field]
        for each in node.get("properties", ())
        for field in "ildabs"
        if len(each.get(field, ()))
    }


def java_properties(op: Op, slots: Slots) -> dict[str, object]:
    if op.op_name not in _CONVOLUTIONS:
        return forms.properties(op)
    axes, has_same_flag = _CONVOLUTIONS[op.op_name]
    keys = [letter + axis for letter in "kspd" for axis in axes]
    mode, is_channels_last = slots.i_args[len(keys) : len(keys) + 2]
    spatial = "".join(axes) or "W"
    return {
        **dict(zip(keys, slots.i_args, strict=False)),
        **({"isSameMode": mode == 1} if has_same_flag else {"paddingMode": _PADDING_MODES[mode]}),
        "dataFormat": f"N{spatial}C" if is_channels_last else f"NC{spatial}",
        **({"biasUsed": len(slots.inputs) > 2} if op.op_name == "conv3dnew" else {}),
    }
