"""The gradients of a whole LSTM layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...values.specs import Shape, TensorSpec, same_shape
from ...values.types import Array
from ..numerics.precision import in_float32
from ..rnn.lstm_layout import Layout
from ..rnn.lstm_scan import run_back
from ..rnn.lstm_step import cell_of

_INCOMING = ("grad_output", "grad_last_h", "grad_last_c")
_Optional = Array | None
_Gradients = tuple[Array, Array, Array, _Optional, _Optional, _Optional, _Optional, _Optional]
_INPUTS = (
    *("x", "weights", "recurrent_weights", "bias"),
    *("sequence_lengths", "initial_h", "initial_c", "peepholes"),
)


@in_float32
def lstm_layer_bp(**given: Any) -> _Gradients:
    layout, cell = Layout(given["data_format"], given["direction"]), cell_of(given)
    shapes = _incoming_shapes(layout, given)
    grad_output, grad_h, grad_c = (_broadcast_single(given[name], shapes[name]) for name in shapes)
    sides = [
        run_back(
            cell,
            scan,
            layout.output_share(grad_output, side),
            layout.share(grad_h, side),
            layout.share(grad_c, side),
        )
        for side, scan in enumerate(layout.scans(given))
    ]
    return (
        layout.add_up([side.x for side in sides]),
        layout.join([side.weights for side in sides]),
        layout.join([side.recurrent_weights for side in sides]),
        layout.join([side.bias for side in sides]),
        None if given["sequence_lengths"] is None else np.zeros_like(given["sequence_lengths"]),
        layout.join([side.initial_h for side in sides]),
        layout.join([side.initial_c for side in sides]),
        layout.join([side.peepholes for side in sides]),
    )


def lstm_layer_bp_specs(**given: Any) -> list[TensorSpec]:
    cell_of(given)  # which checks the activations' constants
    _incoming_shapes(Layout(given["data_format"], given["direction"]), given)
    return [TensorSpec(*given[name]) for name in _INPUTS if given[name] is not None]


def _incoming_shapes(layout: Layout, given: Mapping[str, Any]) -> dict[str, Shape]:
    """Check the incoming gradients, and give the shape of the result that each belongs to."""
    shapes = dict(zip(_INCOMING, layout.result_shapes(given), strict=True))
    for name, shape in shapes.items():
        if given[name] is not None and given[name].size != 1:
            same_shape(given[name].shape, shape, name)
    return shapes


def _broadcast_single(grad: Array | None, shape: Shape) -> Array | None:
    """A single number stands for the gradient of every element."""
    if grad is None or grad.size != 1:
        return grad
    return np.broadcast_to(grad.reshape(()), [size or 0 for size in shape])
