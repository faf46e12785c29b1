import numpy as np
import pytest
from scipy.special import expit

from ndops import OpError, ops, rnn
from tests.support.draws import Draws
from tests.support.recurrent import (
    SIZES,
    assert_all_close,
    assert_every_shape_is_checked,
    sru_arguments,
    tensors,
)
from tests.support.samples import differs

GRADIENT_WRONG_WHEN_EXTREME = {
    "sru": "A float16 tensor between two nodes of the gradient underflows.",
}

NO_SECOND_DERIVATIVE = dict.fromkeys(
    ["sru", "sru_bi"],
    "Its gradient is a single kernel, which has neither a rule nor a definition.",
)

DIFFERENCES = {
    "sru_bi": "Each step of each sequence uses its own row of `x @ weights`. ND4J stores that "
    "product in column order and reads it in row order, so it mixes steps, sequences and gates "
    "unless there is only one step of one sequence.",
}


def samples():
    draw = Draws("sru")
    for steps, batch, features, _, dtype in SIZES:
        state = batch, features
        yield ops.Sru(**sru_arguments(draw, steps, *state, dtype))
        yield ops.BidirectionalSru(**sru_arguments(draw, 1, 1, features, dtype, bidirectional=True))
        yield ops.SruCell(
            **tensors(
                draw,
                dtype,
                x=state,
                previous_c=state,
                weights=(features, 3 * features),
                bias=(2 * features,),
            )
        )
    yield ops.Sru(**sru_arguments(draw, 3, 2, 3, masked=False))
    yield differs(ops.BidirectionalSru(**sru_arguments(draw, 3, 2, 4, bidirectional=True)))
    # ND4J's order of reading does not matter when all weighted sums are equal.
    even = {"x": np.full((3, 2, 2), 0.7), "weights": np.full((2, 6), 0.4)}
    yield ops.BidirectionalSru(
        **sru_arguments(draw, 3, 2, 2, bidirectional=True, masked=False) | even
    )


def plain_step(x, c, z, f, r, bias, scale=1):
    f, r = expit(f + bias[0]), expit(r + bias[1])
    c = f * c + (1 - f) * z
    return r * scale * np.tanh(c) + (1 - r) * x, c


@pytest.mark.parametrize("masked", [False, True])
def test_the_layer_and_the_cell_are_like_a_plain_loop(masked):
    arguments = sru_arguments(Draws("layer"), 4, 2, 3, masked=masked)
    x, weights, bias, c, *_ = arguments.values()
    expected = []
    for step in x.transpose(2, 0, 1) * arguments.get("mask", 1):
        expected.append(plain_step(step, c, *np.hsplit(step @ weights.T, 3), bias.reshape(2, 3)))
        assert_all_close(rnn.sru_cell(step, c, weights.T, bias), expected[-1])
        c = expected[-1][1]
    assert_all_close(rnn.sru(**arguments), np.stack(expected, axis=-1))


@pytest.mark.parametrize("masked", [False, True])
def test_half_of_the_features_read_backward(masked):
    arguments = sru_arguments(Draws("both"), 3, 2, 4, bidirectional=True, masked=masked)
    x, weights, bias, initial_c, *_ = arguments.values()
    mask = arguments.get("mask", np.ones((2, 4)))
    x, expected = x * mask, np.zeros((2, *x.shape))
    for row, at in np.ndindex(2, 4):
        c = initial_c[row, at]
        for time in (0, 1, 2) if at < 2 else (2, 1, 0):
            sums = x[time, row] @ weights[:, 3 * at : 3 * at + 3]
            h, c = plain_step(x[time, row, at], c, *sums, bias[at::4], mask[row, at])
            expected[:, time, row, at] = h, c
    assert_all_close(rnn.bidirectional_sru(**arguments), expected)


def test_mismatches_are_refused():
    for op in samples():
        assert_every_shape_is_checked(op, unchecked=["x"] if op.op_name == "sru" else [])
    with pytest.raises(OpError, match="features % 2 == 0"):
        rnn.bidirectional_sru(**sru_arguments(Draws("odd"), 2, 2, 3, bidirectional=True))
