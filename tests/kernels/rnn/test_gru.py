import numpy as np
from scipy.special import expit

from ndops import ops, rnn
from tests.support.draws import Draws
from tests.support.recurrent import (
    SIZES,
    assert_all_close,
    assert_every_shape_is_checked,
    gru_arguments,
    gru_cell_arguments,
)

NOT_CHECKED_WHEN_LONG = {
    "gru": "It takes a Python step for each step in time.",
}

NO_SECOND_DERIVATIVE = dict.fromkeys(
    ["gru", "gruCell"],
    "Its gradient is a single kernel, which has neither a rule nor a definition.",
)


def samples():
    draw = Draws("gru")
    for sizes in SIZES:
        yield ops.Gru(**gru_arguments(draw, *sizes))
        yield ops.GruCell(**gru_cell_arguments(draw, *sizes[1:]))


def test_the_layer_resets_after_the_product():
    arguments = gru_arguments(Draws("layer"), *SIZES[0])
    x, h, weights, recurrent_weights, bias = arguments.values()
    expected = []
    for step in x:
        xr, xu, xc = np.hsplit(step @ weights + bias, 3)
        hr, hu, hc = np.hsplit(h @ recurrent_weights, 3)
        h = expit(xu + hu) * h + expit(-xu - hu) * np.tanh(xc + expit(xr + hr) * hc)
        expected.append(h)
    assert_all_close(rnn.gru(**arguments), expected)


def test_the_cell_resets_before_the_product():
    arguments = gru_cell_arguments(Draws("cell"), 2, 4, 3)
    x, h, gates, candidates, gate_bias, candidate_bias = arguments.values()
    r, u = np.hsplit(expit(x @ gates[:4] + h @ gates[4:] + gate_bias), 2)
    c = np.tanh(x @ candidates[:4] + (r * h) @ candidates[4:] + candidate_bias)
    assert_all_close(rnn.gru_cell(**arguments), [r, u, c, u * h + (1 - u) * c])


def test_no_steps():
    assert rnn.gru(**gru_arguments(Draws("empty"), 0, 2, 4, 3)).shape == (0, 2, 3)


def test_mismatches_are_refused():
    for op in samples():
        assert_every_shape_is_checked(op)
