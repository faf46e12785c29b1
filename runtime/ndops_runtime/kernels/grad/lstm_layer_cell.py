"""The gradients of one step of an LSTM layer."""

from typing import Any

import numpy as np

from ...values.types import Array
from ..numerics.precision import in_float32
from ..rnn.lstm_layer_cell import one_step
from ..rnn.lstm_scan import run_back
from ..rnn.lstm_step import cell_of


@in_float32
def lstm_layer_cell_bp(
    x: Array,
    weights: Array,
    recurrent_weights: Array,
    previous_h: Array,
    previous_c: Array,
    grad_h: Array,
    bias: Array | None,
    peepholes: Array | None,
    **options: Any,
) -> tuple[Array, Array, Array, Array | None, Array, Array, Array | None]:
    scan = one_step(x, weights, recurrent_weights, previous_h, previous_c, bias, peepholes)
    grads = run_back(cell_of(options), scan, None, np.atleast_2d(grad_h), None)
    return (
        grads.x.reshape(x.shape),
        grads.weights,
        grads.recurrent_weights,
        grads.bias,
        np.asarray(grads.initial_h).reshape(previous_h.shape),
        np.asarray(grads.initial_c).reshape(previous_c.shape),
        grads.peepholes,
    )
