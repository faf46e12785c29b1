"""The gradients of a whole LSTM layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, same_shape
from ...values.types import Array
from ..numerics.precision import in_float32
from ..rnn.lstm_layout import Layout
from ..rnn.lstm_scan import run_back
from ..rnn.lstm_slots import decode_lstm, encode_lstm
from ..rnn.lstm_step import cell_of

_INCOMING = ("grad_output", "grad_last_h", "grad_last_c")
_Optional = Array | None


@in_float32
def lstm_layer_bp(
    x: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    sequence_lengths: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    peepholes: Array | None,
    grad_output: Array | None,
    grad_last_h: Array | None,
    grad_last_c: Array | None,
    data_format: str,
    direction: str,
    **options: Any,
) -> tuple[Array, Array, Array, _Optional, _Optional, _Optional, _Optional, _Optional]:
    inputs = x, weights, recurrent_weights, bias, sequence_lengths, initial_h, initial_c, peepholes
    layout, cell = Layout(data_format, direction), cell_of(options)
    output, state = layout.result_shapes(*inputs)
    _check_incoming((grad_output, grad_last_h, grad_last_c), output, state)
    sides = [
        run_back(
            cell,
            scan,
            layout.output_share(_broadcast_single(grad_output, output), side),
            layout.share(_broadcast_single(grad_last_h, state), side),
            layout.share(_broadcast_single(grad_last_c, state), side),
        )
        for side, scan in enumerate(layout.scans(*inputs))
    ]
    return (
        layout.add_up([side.x for side in sides]),
        np.asarray(layout.join([side.weights for side in sides])),
        np.asarray(layout.join([side.recurrent_weights for side in sides])),
        layout.join([side.bias for side in sides]),
        None if sequence_lengths is None else np.zeros_like(sequence_lengths),
        None if initial_h is None else layout.join([side.initial_h for side in sides]),
        None if initial_c is None else layout.join([side.initial_c for side in sides]),
        layout.join([side.peepholes for side in sides]),
    )


def lstm_layer_bp_specs(
    x: TensorSpec,
    weights: TensorSpec,
    recurrent_weights: TensorSpec,
    bias: TensorSpec | None,
    sequence_lengths: TensorSpec | None,
    initial_h: TensorSpec | None,
    initial_c: TensorSpec | None,
    peepholes: TensorSpec | None,
    grad_output: TensorSpec | None,
    grad_last_h: TensorSpec | None,
    grad_last_c: TensorSpec | None,
    data_format: str,
    direction: str,
    **options: Any,
) -> list[TensorSpec]:
    inputs = x, weights, recurrent_weights, bias, sequence_lengths, initial_h, initial_c, peepholes
    cell_of(options)
    output, state = Layout(data_format, direction).result_shapes(*inputs)
    _check_incoming((grad_output, grad_last_h, grad_last_c), output, state)
    return [TensorSpec(*spec) for spec in inputs if spec is not None]


def _check_incoming(
    grads: Sequence[Array | TensorSpec | None], output: Shape, state: Shape
) -> None:
    for name, grad, shape in zip(_INCOMING, grads, (output, state, state), strict=True):
        if grad is not None and grad.size != 1:
            same_shape(grad.shape, shape, name)


def _broadcast_single(grad: Array | None, shape: Shape) -> Array | None:
    """A single number stands for the gradient of every element."""
    if grad is None or grad.size != 1:
        return grad
    return np.broadcast_to(grad.reshape(()), [size or 0 for size in shape])


def lstm_layer_bp_decode(slots: Slots) -> dict[str, Any]:
    return decode_lstm(catalogue.ops.LstmLayerBp, slots)


def lstm_layer_bp_encode(**arguments: Any) -> Slots:
    return encode_lstm(catalogue.ops.LstmLayerBp, arguments)
