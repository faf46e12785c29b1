"""A whole LSTM layer."""

from collections.abc import Mapping
from typing import Any

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...signature.descriptor import Descriptor
from ...signature.slots import Slots, decode_declared, encode_declared
from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.precision import in_float32
from .gate_activations import LABELS, NAMES, ROLES, USUAL_CONSTANTS, read_activation
from .lstm_layout import BY_DIRECTION, Layout
from .lstm_scan import run
from .lstm_step import Cell, cell_of
from .step_definitions import (
    IN_A_LOOP,
    Looping,
    add_bias,
    configured_lstm_step,
    run_steps,
    zero_if_empty,
)

_RETURN_FLAGS = ("return_sequence", "return_last_h", "return_last_c")


@in_float32
def lstm_layer(**given: Any) -> tuple[Array | None, Array | None, Array | None]:
    layout, cell = Layout(given["data_format"], given["direction"]), cell_of(given)
    layout.result_shapes(given)  # which checks the inputs
    outputs, last_h, last_c = zip(*(run(cell, scan) for scan in layout.scans(given)), strict=True)
    return (
        layout.output(outputs) if given["return_sequence"] else None,
        layout.join(last_h) if given["return_last_h"] else None,
        layout.join(last_c) if given["return_last_c"] else None,
    )


def lstm_layer_specs(**given: Any) -> list[TensorSpec]:
    cell_of(given)  # which checks the activations' constants
    layout = Layout(given["data_format"], given["direction"])
    shapes = zip(layout.result_shapes(given), _RETURN_FLAGS, strict=True)
    return [TensorSpec(shape, given["x"].dtype) for shape, flag in shapes if given[flag]]


def lstm_layer_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """The slots are as the schema declares them, except for the tArgs.

    An activation takes a tArg only for an alpha or a beta that it uses, and the later tArgs move
    down to fill the gap.
    """
    found = decode_declared(descriptor, slots._replace(t_args=()))
    names = ["cell_clip"]
    for role, usual in zip(ROLES, Cell()[:3], strict=True):
        # An unknown code is refused later, with the list of choices.
        code = found.get(f"{role}_activation", -1)
        name = NAMES[code] if 0 <= code < len(NAMES) else usual.name
        names += [f"{role}_{label}" for label in LABELS[: len(USUAL_CONSTANTS[name])]]
    return found | dict(zip(names, slots.t_args, strict=False))


def lstm_layer_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    """`arguments` has the activations as codes."""
    names = {f"{role}_activation": NAMES[arguments[f"{role}_activation"]] for role in ROLES}
    activations = [read_activation({**arguments, **names}, role) for role in ROLES]
    t_args = [arguments["cell_clip"], *(value for one in activations for value in one.constants)]
    left_out = {f"{role}_{label}": None for role in ROLES for label in LABELS}
    return encode_declared(descriptor, {**arguments, **left_out})._replace(t_args=t_args)


def _build_direction(
    given: Mapping[str, Any], x: Variable, side: int, looping: Looping
) -> list[Variable]:
    """The output, the last h and the last c."""
    layout = Layout(given["data_format"], given["direction"])
    weights, recurrent_weights, bias, peepholes, *initial = (
        layout.share(given[name], side) for name in BY_DIRECTION
    )
    sums, lengths = add_bias(x @ weights, bias), given["sequence_lengths"]
    zeros = looping.zero_state(sums, recurrent_weights)
    is_backward = bool(side) or given["direction"] == "backward"
    # Alone, the backward direction reads the last steps of x.
    is_turned = lengths is not None and is_backward and not layout.is_bidirectional
    sums = catalogue.base.reverse(sums, 0) if is_turned else sums
    step = configured_lstm_step(given, recurrent_weights, peepholes)
    states = [zeros if state is None else state for state in initial]
    output, last = run_steps(step, sums, states, lengths, looping, is_backward and not is_turned)
    return [
        catalogue.base.reverse(output, 0) if is_turned else output,
        *zero_if_empty(last, lengths),
    ]


def lstm_layer_definition(looping: Looping = IN_A_LOOP, **given: Any) -> list[Variable | None]:
    layout, direction = given["data_format"].replace("2", ""), given["direction"]
    x = catalogue.base.permute(given["x"], [layout.index(letter) for letter in "TNS"])
    sides = range(2 if direction.startswith("bidirectional") else 1)
    outputs, *states = zip(*(_build_direction(given, x, at, looping) for at in sides), strict=True)
    if direction == "bidirectional_stack":
        output = catalogue.base.stack(outputs, axis=1)
    else:
        is_joined = direction == "bidirectional_concat"
        output = catalogue.base.concat(outputs, 2) if is_joined else sum(outputs[1:], outputs[0])
        output = catalogue.base.permute(output, ["TNS".index(letter) for letter in layout])
    results = [
        output,
        *(catalogue.base.stack(last) if len(last) > 1 else last[0] for last in states),
    ]
    return [
        result if given[flag] else None for result, flag in zip(results, _RETURN_FLAGS, strict=True)
    ]
