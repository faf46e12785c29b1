"""One step of an LSTM layer, run as a sequence of that one step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.slots import Slots
from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.precision import in_float32
from . import step_definitions
from .lstm_scan import Scan, run
from .lstm_slots import decode_cell, encode_cell
from .lstm_step import CellOptions, cell_of

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


@in_float32
def lstm_layer_cell(
    x: Array,
    weights: Array,
    recurrent_weights: Array,
    previous_h: Array,
    previous_c: Array,
    bias: Array | None,
    peepholes: Array | None,
    **options: Unpack[CellOptions],
) -> tuple[Array, Array]:
    _, h, c = run(
        cell_of(options),
        one_step(x, weights, recurrent_weights, previous_h, previous_c, bias, peepholes),
    )
    return h.reshape(previous_h.shape), c.reshape(previous_c.shape)


def lstm_layer_cell_specs(x: TensorSpec, **values: Any) -> list[TensorSpec]:
    """The schema gives the shapes. This checks the activations' constants."""
    cell_of(cast(CellOptions, values))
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


def lstm_layer_cell_gradient(
    x: Variable,
    weights: Variable,
    recurrent_weights: Variable,
    previous_h: Variable,
    previous_c: Variable,
    bias: Variable | None,
    peepholes: Variable | None,
    grad_h: Variable,
    grad_c: Variable,
    **others: Any,
) -> Gradients:
    """Use `lstm_layer_bp` on one step, since `lstm_layer_cell_bp` takes no gradient of `c`."""
    if x.ndim is None:
        raise ValueError("the rank of x must be known")

    def batched(tensor: Variable) -> Variable:
        return tensor[None] if x.ndim == 1 else tensor

    grads = catalogue.grad.lstm_layer_bp(
        batched(x)[None],
        weights,
        recurrent_weights,
        bias,
        initial_h=batched(previous_h),
        initial_c=batched(previous_c),
        peepholes=peepholes,
        grad_last_h=batched(grad_h),
        grad_last_c=batched(grad_c),
        **{name: others[name] for name in CellOptions.__annotations__},
    )
    # The graph sums the added axes away.
    return {
        "x": grads.grad_x,
        "weights": grads.grad_weights,
        "recurrent_weights": grads.grad_recurrent_weights,
        "previous_h": grads.grad_initial_h,
        "previous_c": grads.grad_initial_c,
        "bias": grads.grad_bias,
        "peepholes": grads.grad_peepholes,
    }


def lstm_layer_cell_decode(slots: Slots) -> dict[str, Any]:
    return decode_cell(slots)


def lstm_layer_cell_encode(**arguments: Any) -> Slots:
    return encode_cell(arguments)


def lstm_layer_cell_definition(**given: Any) -> Any:
    return step_definitions.lstm_layer_cell(given)
