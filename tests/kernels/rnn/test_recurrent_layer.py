"""`tests/onnx` holds the layer to onnxruntime, on random options."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, ops, rnn
from tests.support.draws import Draws

NO_SECOND_DERIVATIVE = {"recurrent_layer": "A plain LSTM takes the gradient of `lstm_layer`."}


def tensors(gates, directions=1, steps=3, dtype=np.float64):
    draw, rows = Draws(f"{gates} gates"), 2 * gates
    shapes = {
        "x": (steps, 2, 3),
        "weights": (directions, rows, 3),
        "recurrent_weights": (directions, rows, 2),
        "bias": (directions, 2 * rows),
        "initial_h": (directions, 2, 2),
    }
    if gates == 4:
        shapes |= {"initial_c": (directions, 2, 2), "peepholes": (directions, 6)}
    return {name: draw.normal(*shape, dtype=dtype) / 2 for name, shape in shapes.items()}


def samples():
    layer, both = ops.RecurrentLayer, {"direction": "bidirectional", "sequence_lengths": [3, 1]}
    yield layer(**tensors(3, 2), cell="gru", linear_before_reset=True, **both)
    yield layer(**tensors(4, 2), cell="lstm", return_last_c=True, **both)
    yield layer(**tensors(1, dtype=np.float32), direction="reverse", sequence_lengths=[0, 2])
    constants = {"constants": [0.3, 0.4, 0.9, 0.7]}
    yield layer(**tensors(3), cell="gru", activations=["hard_sigmoid", "scaled_tanh"], **constants)
    yield layer(**tensors(4), cell="lstm", input_forget=True, clip=0.8)


def test_a_gru_is_nd4js_with_other_gates():
    given = tensors(3)
    given["bias"][:, 6:] = 0
    output = rnn.recurrent_layer(**given, cell="gru", linear_before_reset=True).output
    order = [2, 3, 0, 1, 4, 5]
    weights = (given[name][0][order].T for name in ("weights", "recurrent_weights", "bias"))
    assert_allclose(output[:, 0], rnn.gru(given["x"], given["initial_h"][0], *weights))


@pytest.mark.parametrize(("cell", "gates"), [("gru", 3), ("lstm", 4)])
def test_a_batch_of_long_sequences_gives_what_each_gives_alone(cell, gates):
    draw = Draws(cell)
    x, weights = draw.normal(9, 3, 128), [draw.normal(1, gates * 128, 128) / 12 for _ in range(2)]
    alone = [rnn.recurrent_layer(x[:, [at]], *weights, cell=cell).output for at in range(3)]
    together = rnn.recurrent_layer(x, *weights, cell=cell).output
    assert_allclose(together, np.concatenate(alone, 2), atol=1e-12)


def test_with_no_steps_the_states_stay():
    given = tensors(4, steps=0)
    output, h, c = rnn.recurrent_layer(**given, cell="lstm", return_last_c=True)
    assert output.shape == (0, 1, 2, 2)
    assert_allclose([h, c], [given["initial_h"], given["initial_c"]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"activations": ["swish"]}, "not 'swish'"),
        ({"constants": [0.5]}, "more constants"),
        ({"cell": "gru"}, "rows =="),
        ({"input_forget": True}, "cell == 'lstm'"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    with pytest.raises(OpError, match=cause):
        rnn.recurrent_layer(**tensors(1), **options)
