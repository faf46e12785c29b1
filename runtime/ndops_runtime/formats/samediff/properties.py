"""The named properties from which Java rebuilds an op's config.

Java runs a custom op from its slots, but takes gradients from the config, so the two must agree.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...ops.op import Op
from ...signature.slots import Slots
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


def flag(name: str, value: bool) -> Record:
    return {"name": name, "b": [value]}


def text(name: str, value: str) -> Record:
    return {"name": name, "s": [value]}


def properties_of(node: Record) -> dict[str, Sequence[Any]]:
    """The values of each property that has any."""
    return {
        each.get("name", ""): each[field]
        for each in node.get("properties", ())
        for field in "ildabs"
        if len(each.get(field, ()))
    }


def java_properties(op: Op, slots: Slots) -> list[Record]:
    if op.op_name in _CONVOLUTIONS:
        return _convolution(op.op_name, slots)
    return [_property(name, value) for name, value in forms.properties(op).items()]


def _property(name: str, value: object) -> Record:
    """Java sets a field of any kind of integer from a long, but an array only from ints."""
    if isinstance(value, (list, tuple)):
        return {"name": name, "i": value, "shape": [len(value)]}
    return {"name": name, {bool: "b", int: "l", float: "d", str: "s"}[type(value)]: [value]}


def _convolution(name: str, slots: Slots) -> list[Record]:
    axes, has_same_flag = _CONVOLUTIONS[name]
    keys = [letter + axis for letter in "kspd" for axis in axes]
    mode, is_channels_last = slots.i_args[len(keys) : len(keys) + 2]
    spatial = "".join(axes) or "W"
    found = [{"name": key, "l": [value]} for key, value in zip(keys, slots.i_args, strict=False)]
    return [
        *found,
        flag("isSameMode", mode == 1)
        if has_same_flag
        else text("paddingMode", _PADDING_MODES[mode]),
        text("dataFormat", f"N{spatial}C" if is_channels_last else f"NC{spatial}"),
        *([flag("biasUsed", len(slots.inputs) > 2)] if name == "conv3dnew" else []),
    ]
