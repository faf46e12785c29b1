"""A whole LSTM layer."""

from typing import Any, Unpack

from ...signature.slots import Slots
from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.precision import in_float32
from . import step_definitions
from .lstm_layout import Layout
from .lstm_scan import run
from .lstm_slots import decode_layer, encode_layer
from .lstm_step import CellOptions, cell_of

_RETURN_FLAGS = ("return_sequence", "return_last_h", "return_last_c")


@in_float32
def lstm_layer(
    x: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    sequence_lengths: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    peepholes: Array | None,
    data_format: str,
    direction: str,
    return_sequence: bool,
    return_last_h: bool,
    return_last_c: bool,
    **options: Unpack[CellOptions],
) -> tuple[Array | None, Array | None, Array | None]:
    inputs = x, weights, recurrent_weights, bias, sequence_lengths, initial_h, initial_c, peepholes
    layout, cell = Layout(data_format, direction), cell_of(options)
    layout.result_shapes(*inputs)
    outputs, last_h, last_c = zip(*(run(cell, scan) for scan in layout.scans(*inputs)), strict=True)
    return (
        layout.output(outputs) if return_sequence else None,
        layout.joined(last_h) if return_last_h else None,
        layout.joined(last_c) if return_last_c else None,
    )


def lstm_layer_specs(
    x: TensorSpec,
    weights: TensorSpec,
    recurrent_weights: TensorSpec,
    bias: TensorSpec | None,
    sequence_lengths: TensorSpec | None,
    initial_h: TensorSpec | None,
    initial_c: TensorSpec | None,
    peepholes: TensorSpec | None,
    data_format: str,
    direction: str,
    return_sequence: bool,
    return_last_h: bool,
    return_last_c: bool,
    **options: Unpack[CellOptions],
) -> list[TensorSpec]:
    inputs = x, weights, recurrent_weights, bias, sequence_lengths, initial_h, initial_c, peepholes
    cell_of(options)
    output, state = Layout(data_format, direction).result_shapes(*inputs)
    shapes = (output, return_sequence), (state, return_last_h), (state, return_last_c)
    return [TensorSpec(shape, x.dtype) for shape, is_wanted in shapes if is_wanted]


def lstm_layer_decode(slots: Slots) -> dict[str, Any]:
    return decode_layer(slots) | dict(zip(_RETURN_FLAGS, slots.b_args[5:], strict=False))


def lstm_layer_encode(**arguments: Any) -> Slots:
    return encode_layer(arguments, more_flags=_RETURN_FLAGS)


def lstm_layer_definition(**given: Any) -> Any:
    return step_definitions.lstm_layer(given)
