import numpy as np

from ndops import grad, ops, rnn
from tests.support.draws import Draws
from tests.support.recurrent import (
    SIZES,
    assert_every_shape_is_checked,
    assert_slopes,
    gru_arguments,
    gru_cell_arguments,
)
from tests.support.samples import differs

NOT_CHECKED_WHEN_LONG = {
    "gru_bp": "It takes a Python step for each step in time.",
}

DIFFERENCES = {
    "gru_bp": "These are the true gradients of `gru`. ND4J differentiates the reset gate as if it "
    "acted before the matrix product, which is right only if the candidate's recurrent weights "
    "are diagonal.",
    "gruCell_bp": "These are the true gradients of `gruCell`. ND4J does not pass the gradient of "
    "the output on to the update gate and the candidate, nor that of the candidate to the reset "
    "gate. On the way from the candidate to `previous_h`, it applies the reset gate on the wrong "
    "side of the matrix product.",
}


def samples():
    draw = Draws("gru_bp")
    for steps, batch, features, units, dtype in SIZES:
        arguments = gru_arguments(draw, steps, batch, features, units, dtype)
        incoming = draw.normal(steps, batch, units, dtype=dtype)
        diagonal = np.hstack([np.ones((units, 2 * units)), np.eye(units)]).astype(dtype)
        op = ops.GruBp(**arguments, grad_output=incoming)
        yield op.replace(recurrent_weights=arguments["recurrent_weights"] * diagonal)

        arguments = gru_cell_arguments(draw, batch, features, units, dtype)
        cell = ops.GruCellBp(*arguments.values(), *draw.normal(4, batch, units, dtype=dtype))
        zeros = np.zeros((batch, units), dtype)
        yield cell.replace(grad_h=zeros, grad_candidate=zeros)
    yield differs(op)
    yield differs(cell)


def test_the_layer_is_like_finite_differences():
    draw = Draws("layer")
    arguments, incoming = gru_arguments(draw, *SIZES[0]), draw.normal(3, 2, 3)
    slopes = dict(zip(arguments, grad.gru_bp(**arguments, grad_output=incoming), strict=True))
    assert_slopes(draw, lambda **given: np.vdot(rnn.gru(**given), incoming), arguments, slopes)


def test_the_cell_is_like_finite_differences():
    draw = Draws("cell")
    arguments, incoming = gru_cell_arguments(draw, 2, 4, 3), draw.normal(4, 2, 3)
    slopes = dict(zip(arguments, grad.gru_cell_bp(*arguments.values(), *incoming), strict=True))
    assert_slopes(draw, lambda **given: np.vdot(rnn.gru_cell(**given), incoming), arguments, slopes)


def test_mismatches_are_refused():
    for op in samples():
        assert_every_shape_is_checked(op)
