"""The slots of the LSTM layer, its cell and their gradients.

They are as the schema declares them, except for the tArgs. An activation takes a tArg only for an
alpha or a beta that it uses, and the later tArgs move down to fill the gap.
"""

from collections.abc import Mapping
from typing import Any

from ...ops.op import Op
from ...signature.slots import Slots, decode_declared, encode_declared
from .gate_activations import LABELS, NAMES, ROLES, USUAL_CONSTANTS, read_activation
from .lstm_step import Cell


def decode_lstm(op: type[Op], slots: Slots) -> dict[str, Any]:
    found = decode_declared(op.descriptor, slots._replace(t_args=()))
    names = ["cell_clip"]
    for role, usual in zip(ROLES, Cell()[:3], strict=True):
        # An unknown code is refused later, with the list of choices.
        code = found.get(f"{role}_activation", -1)
        name = NAMES[code] if 0 <= code < len(NAMES) else usual.name
        names += [f"{role}_{label}" for label in LABELS[: len(USUAL_CONSTANTS[name])]]
    return found | dict(zip(names, slots.t_args, strict=False))


def encode_lstm(op: type[Op], arguments: Mapping[str, Any]) -> Slots:
    """`arguments` has the activations as codes."""
    names = {f"{role}_activation": NAMES[arguments[f"{role}_activation"]] for role in ROLES}
    activations = [read_activation({**arguments, **names}, role) for role in ROLES]
    t_args = [arguments["cell_clip"], *(value for one in activations for value in one.constants)]
    left_out = {f"{role}_{label}": None for role in ROLES for label in LABELS}
    return encode_declared(op.descriptor, {**arguments, **left_out})._replace(t_args=t_args)
