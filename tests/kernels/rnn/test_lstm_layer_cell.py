import numpy as np
import pytest

from ndops import OpError, ops, rnn
from tests.support.draws import Draws
from tests.support.lstm import activation_arguments
from tests.support.recurrent import (
    assert_all_close,
    assert_every_shape_is_checked,
    lstm_step_arguments,
)
from tests.support.samples import rebuilt

GRADIENT_WRONG_WHEN_EXTREME = {
    "lstmLayerCell": "A float16 tensor between two nodes of the gradient underflows.",
}

NO_SECOND_DERIVATIVE = {
    "lstmLayerCell": "Its gradient is a single kernel, which has neither a rule nor a definition."
}


def samples():
    draw = Draws("lstmLayerCell")
    yield ops.LstmLayerCell(**lstm_step_arguments(draw))
    yield ops.LstmLayerCell(**lstm_step_arguments(draw, (), ["bias"], np.float32), cell_clip=0.3)
    yield ops.LstmLayerCell(
        **lstm_step_arguments(draw, (3,), ["peepholes"]),
        **activation_arguments("cell", "scaled_tanh"),
        **activation_arguments("output", "elu"),
    )


@pytest.mark.parametrize("lead", [(), (2,)])
def test_steps_add_up_to_the_layer(lead):
    draw = Draws("steps")
    shared = (
        lstm_step_arguments(draw, lead)
        | activation_arguments("cell", "affine")
        | {"cell_clip": 0.4}
    )
    h, c, _ = map(shared.pop, ("previous_h", "previous_c", "x"))
    x = draw.normal(3, *lead, 3)
    layer = rnn.lstm_layer(
        x.reshape(3, -1, 3), initial_h=h.reshape(-1, 2), initial_c=c.reshape(-1, 2), **shared
    )
    for step in x:
        h, c = rnn.lstm_layer_cell(step, previous_h=h, previous_c=c, **shared)
    assert_all_close([h, c], [state.reshape(*lead, 2) for state in layer[1:]])


def test_mismatches_are_refused():
    op = ops.LstmLayerCell(**lstm_step_arguments(Draws("bad")))
    assert_every_shape_is_checked(op)
    with pytest.raises(OpError, match="bArg 1 promises peepholes"):
        rebuilt(op, inputs=op.inputs[:-1])


def test_a_thresholded_gate_passes_nan_on_as_the_activation_does():
    arguments = lstm_step_arguments(Draws("nan"))
    arguments["x"] = np.full_like(arguments["x"], np.nan)
    names = {f"{role}_activation": "thresholded_relu" for role in ("gate", "cell", "output")}
    assert np.isnan(rnn.lstm_layer_cell(**arguments | names)).all()
