import numpy as np
import pytest

from ndops import grad, ops, rnn
from tests.support.draws import Draws
from tests.support.lstm import activation_arguments
from tests.support.recurrent import (
    assert_every_shape_is_checked,
    assert_slopes,
    lstm_step_arguments,
)

CHANGES_NOTHING = dict.fromkeys(
    ["lstmLayerCellBp.peepholes", "lstmLayerCellBp.cell_clip", "lstmLayerCellBp.bias"],
    "A thresholded ReLU lets none of the samples through.",
)


def samples():
    draw = Draws("lstmLayerCellBp")
    for lead, optional, dtype, options in [
        ((2,), ["bias", "peepholes"], np.float64, {}),
        ((), ["bias"], np.float32, {"cell_clip": 0.3}),
        ((3,), [], np.float64, activation_arguments("cell", "elu")),
    ]:
        arguments = lstm_step_arguments(draw, lead, optional, dtype)
        yield ops.LstmLayerCellBp(**arguments, grad_h=draw.normal(*lead, 2, dtype=dtype), **options)


@pytest.mark.parametrize("lead", [(), (3,)])
def test_like_finite_differences(lead):
    draw = Draws("slopes")
    arguments, grad_h = lstm_step_arguments(draw, lead), draw.normal(*lead, 2)
    grads = grad.lstm_layer_cell_bp(**arguments, grad_h=grad_h, cell_clip=0.5)

    def total(**given):
        return np.vdot(rnn.lstm_layer_cell(**given, cell_clip=0.5).h, grad_h)

    assert_slopes(
        draw, total, arguments, {name: getattr(grads, f"grad_{name}") for name in arguments}
    )


def test_mismatches_are_refused():
    assert_every_shape_is_checked(next(samples()))
