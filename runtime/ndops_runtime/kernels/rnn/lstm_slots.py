"""The slots of the LSTM layer, its cell and their gradients.

An activation takes a tArg only for an alpha or a beta that it uses, and the later tArgs move down
to fill the gap.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ...signature.slots import Slots
from .gate_activations import NAMES, USUAL_CONSTANTS, activation

_ROLES = ("gate", "cell", "output")
_REQUIRED = ("x", "weights", "recurrent_weights")
_FLAGGED = ("bias", "sequence_lengths", "initial_h", "initial_c", "peepholes")
_CHOICES = ("data_format", "direction", *(f"{role}_activation" for role in _ROLES))
_CELL_INPUTS = (*_REQUIRED, "bias", "previous_h", "previous_c", "peepholes")
_CELL_FLAGGED = ("bias", "peepholes")
_DEFAULT_ACTIVATIONS = ("sigmoid", "tanh", "tanh")


def decode_constants(codes: Sequence[int | None], t_args: Sequence[float]) -> dict[str, float]:
    """Name the tArgs: the cell clip, and then each alpha and beta that an activation uses."""
    names = ["cell_clip"]
    for role, code, default in zip(_ROLES, codes, _DEFAULT_ACTIVATIONS, strict=True):
        # An unknown code is refused later, with the list of choices.
        name = NAMES[code] if code is not None and 0 <= code < len(NAMES) else default
        names += [f"{role}_alpha", f"{role}_beta"][: len(USUAL_CONSTANTS[name])]
    return dict(zip(names, t_args, strict=False))


def encode_constants(arguments: Mapping[str, Any]) -> list[float]:
    """The tArgs, given the activations as codes."""
    t_args = [arguments["cell_clip"]]
    for role in _ROLES:
        name = NAMES[arguments[f"{role}_activation"]]
        alpha, beta = arguments[f"{role}_alpha"], arguments[f"{role}_beta"]
        t_args += activation(role, name, alpha, beta).constants
    return t_args


def decode_layer(slots: Slots, more_inputs: Sequence[str] = ()) -> dict[str, Any]:
    """Read a layer's slots.

    A bArg tells whether each optional input, or `more_inputs`, is there.
    """
    found = dict(zip(_REQUIRED, slots.inputs, strict=False))
    flags = enumerate(zip((*_FLAGGED, *more_inputs), slots.b_args, strict=False))
    promised = [(flag, name) for flag, (name, is_given) in flags if is_given]
    for at, (flag, name) in enumerate(promised, len(_REQUIRED)):
        if at >= len(slots.inputs):
            raise ValueError(f"bArg {flag} promises {name}, which is missing")
        found[name] = slots.inputs[at]
    found.update(zip(_CHOICES, slots.i_args, strict=False))
    return found | decode_constants([found.get(name) for name in _CHOICES[2:]], slots.t_args)


def encode_layer(
    arguments: Mapping[str, Any], more_inputs: Sequence[str] = (), more_flags: Sequence[str] = ()
) -> Slots:
    inputs = [arguments[name] for name in (*_REQUIRED, *_FLAGGED, *more_inputs)]
    flags = [tensor is not None for tensor in inputs[len(_REQUIRED) :]]
    return Slots(
        [tensor for tensor in inputs if tensor is not None],
        [arguments[name] for name in _CHOICES],
        encode_constants(arguments),
        [*flags, *(arguments[name] for name in more_flags)],
    )


def decode_cell(slots: Slots, more_inputs: Sequence[str] = ()) -> dict[str, Any]:
    absent = [name for flag, name in enumerate(_CELL_FLAGGED) if not slots.get("b_args", flag)]
    names = [name for name in (*_CELL_INPUTS, *more_inputs) if name not in absent]
    if len(slots.inputs) < len(names):
        raise ValueError(f"the inputs must be {', '.join(names)}")
    codes = [slots.get("i_args", at) for at in range(len(_ROLES))]
    found = dict(zip(names, slots.inputs, strict=False)) | dict(
        zip(_CHOICES[2:], codes, strict=True)
    )
    return found | decode_constants(codes, slots.t_args)


def encode_cell(arguments: Mapping[str, Any], more_inputs: Sequence[str] = ()) -> Slots:
    inputs = [arguments[name] for name in (*_CELL_INPUTS, *more_inputs)]
    return Slots(
        [tensor for tensor in inputs if tensor is not None],
        [arguments[name] for name in _CHOICES[2:]],
        encode_constants(arguments),
        [arguments[name] is not None for name in _CELL_FLAGGED],
    )
