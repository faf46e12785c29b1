"""LSTMs with a projection, and in TensorFlow's block layout. A cell is a sequence of one step."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.descriptor import Descriptor
from ...signature.slots import Slots, encode_declared
from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..nn.layers import linear
from ..numerics.precision import in_float32
from .lstm_step import Cell, by_gate

# Where each format has its time, batch and features.
_AXES = {"TNS": (0, 1, 2), "NST": (2, 0, 1), "NTS": (1, 0, 2)}
_BlockResults = tuple[Array, Array, Array, Array, Array, Array, Array]


@np.errstate(under="ignore")
def _run_layer(
    sums: Array,
    h: Array,
    c: Array,
    recurrent_weights: Array,
    peepholes: Array | None,
    forget_bias: float,
    cell_clip: float,
    projection: Array | None = None,
    projection_clip: float = 0.0,
) -> tuple[Array, Array, Array]:
    """Return every step's gates, output and cell state.

    `sums` is `x @ weights + bias`, with the gates in the order that `Cell` expects.
    """
    cell, gates = Cell(clip=max(cell_clip, 0.0)), by_gate(sums)
    gates[1] += forget_bias
    outputs, states = (np.empty((len(sums), *state.shape), sums.dtype) for state in (h, c))
    for step in range(len(sums)):
        sums[step] += h @ recurrent_weights
        h = np.empty(c.shape, sums.dtype)
        cell.step(gates[:, step], c, peepholes, gates[:, step], h, states[step])
        if projection is not None:
            h = h @ projection
            if projection_clip:
                h = np.clip(h, -projection_clip, projection_clip)
        outputs[step], c = h, states[step]
    return gates, outputs, states


def _check_switch(name: str, switch: bool | None, *weights: Array) -> None:
    """Refuse nonzero weights whose switch is not set, since they would be ignored silently.

    ND4J's ops require these weights even when they do not use them.
    """
    if switch is None and any(array.any() for array in weights):
        raise ValueError(f"pass {name}=True to apply those weights, or False to pass over them")


@in_float32
def lstm(
    x: Array,
    initial_h: Array,
    initial_c: Array,
    weights: Array,
    recurrent_weights: Array,
    peepholes: Array,
    projection: Array,
    bias: Array,
    use_peepholes: bool | None,
    use_projection: bool | None,
    cell_clip: float,
    projection_clip: float,
    forget_bias: float,
) -> tuple[Array, Array]:
    _check_switch("use_peepholes", use_peepholes, peepholes)
    if not np.array_equal(projection, np.eye(len(projection))):
        _check_switch("use_projection", use_projection, projection)
    return _run_layer(
        linear(x, weights, bias, False),
        initial_h,
        initial_c,
        recurrent_weights,
        peepholes if use_peepholes else None,
        forget_bias,
        cell_clip,
        projection if use_projection else None,
        projection_clip,
    )[1:]


@in_float32
def lstm_cell(x: Array, previous_h: Array, previous_c: Array, **others: Any) -> tuple[Array, Array]:
    h, c = lstm(x[None], previous_h, previous_c, **others)
    return h[0], c[0]


@in_float32
def lstm_block(
    x: Array,
    initial_c: Array,
    initial_h: Array,
    weights: Array,
    input_peephole: Array,
    forget_peephole: Array,
    output_peephole: Array,
    bias: Array,
    max_steps: Array | None,
    use_peepholes: bool | None,
    data_format: str,
    forget_bias: float,
    cell_clip: float,
) -> _BlockResults:
    if max_steps is not None and max_steps.item() < 0:
        raise ValueError("max_steps must not be negative")
    axes = _AXES[data_format]
    x = x.transpose(axes)
    steps = len(x)
    x = x if max_steps is None else x[: max_steps.item()]
    columns = np.arange(len(bias)).reshape(4, -1)[[0, 2, 1, 3]].ravel()
    of_x, of_h = np.split(weights[:, columns], [x.shape[2]])
    peepholes = [input_peephole, forget_peephole, output_peephole]
    _check_switch("use_peepholes", use_peepholes, *peepholes)
    joined = np.concatenate(peepholes) if use_peepholes else None
    sums = linear(x, of_x, bias[columns], False)
    gates, h, c = _run_layer(sums, initial_h, initial_c, of_h, joined, forget_bias, cell_clip)
    results: Sequence[Array] = gates[0], c, gates[1], gates[3], gates[2], np.tanh(c), h
    if len(x) < steps:
        ends = (0, steps - len(x)), (0, 0), (0, 0)
        results = [np.pad(result, ends) for result in results]
    return cast(_BlockResults, tuple(result.transpose(np.argsort(axes)) for result in results))


@in_float32
def lstm_block_cell(x: Array, previous_c: Array, previous_h: Array, **others: Any) -> _BlockResults:
    results = lstm_block(
        x[None], previous_c, previous_h, max_steps=None, data_format="TNS", **others
    )
    return cast(_BlockResults, tuple(result[0] for result in results))


def lstm_block_specs(
    x: TensorSpec, initial_c: TensorSpec, initial_h: TensorSpec, data_format: str
) -> list[TensorSpec]:
    steps, batch, _ = (x.dims(3, "x")[axis] for axis in _AXES[data_format])
    state = same_shape(initial_c.shape, (batch, None), "initial_c")
    batch, units = same_shape(initial_h.shape, state, "initial_h") or ()
    sizes = {"T": steps, "N": batch, "S": units}
    return [TensorSpec(tuple(sizes[letter] for letter in data_format), x.dtype)] * 7


def zero_from_step(max_steps: Any, outputs: Sequence[Any], data_format: str) -> list[Any]:
    """Add nodes that set the outputs to zero from step `max_steps` on."""
    base, time = catalogue.base, _AXES[data_format][0]
    steps = base.range(0, base.size_at(outputs[0], time), dtype=np.int64)
    is_run = steps < base.cast(base.reshape(max_steps, ()), np.int64)
    is_run = base.reshape(is_run, [-1 if axis == time else 1 for axis in range(3)])
    return [base.select(is_run, output, 0) for output in outputs]


def lstm_from_nd4j(use_peepholes: bool = False, use_projection: bool = False) -> dict[str, object]:
    unused = {} if use_projection else {"projection_clip": 0.0}
    return {"use_peepholes": use_peepholes, "use_projection": use_projection, **unused}


def lstm_block_cell_from_nd4j(use_peepholes: bool = False) -> dict[str, object]:
    return {"use_peepholes": use_peepholes}


def lstm_block_from_nd4j(use_peepholes: bool = False) -> dict[str, object]:
    return {"use_peepholes": use_peepholes, "max_steps": None}


def lstm_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    """ND4J wants each switch, and an input for `max_steps`, though it never reads that."""
    stand_ins = {"use_peepholes": False, "use_projection": False, "max_steps": np.int64(0)}
    given = {name: value for name, value in arguments.items() if value is not None}
    return encode_declared(descriptor, arguments | stand_ins | given)
