"""One step of an LSTM layer, run as a sequence of that one step."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.precision import in_float32
from .lstm_scan import Scan, run
from .lstm_step import cell_of
from .step_definitions import (
    Variables,
    add_bias,
    configured_lstm_step,
)


@in_float32
def lstm_layer_cell(
    x: Array,
    weights: Array,
    recurrent_weights: Array,
    previous_h: Array,
    previous_c: Array,
    bias: Array | None,
    peepholes: Array | None,
    **options: Any,
) -> tuple[Array, Array]:
    _, h, c = run(
        cell_of(options),
        one_step(x, weights, recurrent_weights, previous_h, previous_c, bias, peepholes),
    )
    return h.reshape(previous_h.shape), c.reshape(previous_c.shape)


def lstm_layer_cell_specs(x: TensorSpec, **values: Any) -> list[TensorSpec]:
    """The schema gives the shapes. This checks the activations' constants."""
    cell_of(values)
    return [TensorSpec(None, x.dtype)] * 2


def one_step(
    x: Array,
    weights: Array,
    recurrent_weights: Array,
    previous_h: Array,
    previous_c: Array,
    bias: Array | None,
    peepholes: Array | None,
) -> Scan:
    x, h, c = np.atleast_2d(x, previous_h, previous_c)
    return Scan(x[None], weights, recurrent_weights, bias, h, c, peepholes)


def lstm_layer_cell_definition(**given: Any) -> Variables:
    step = configured_lstm_step(given, given["recurrent_weights"], given["peepholes"])
    sums = add_bias(given["x"] @ given["weights"], given["bias"])
    return step([sums], [given["previous_h"], given["previous_c"]])
