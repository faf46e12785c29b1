import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import ndops
from ndops import OpError, ops, rnn
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.lstm import (
    CONSTANTS,
    LAYOUTS,
    OPTIONAL,
    ROLES,
    activation_arguments,
    layer_arguments,
)
from tests.support.samples import differs, rebuilt

NOT_CHECKED_WHEN_LONG = {
    "lstmLayer": "It takes a Python step for each step in time.",
}

NO_SECOND_DERIVATIVE = {
    "lstmLayer": "Its gradient is a single kernel, which has neither a rule nor a definition."
}

DIFFERENCES = {
    "lstmLayer": "Direction 4, bidirectional_stack, gives [time, 2, batch, units] in every data "
    "format; ND4J reads the wrong axes in formats 1 and 2, NTS and NST. Sequence lengths outside "
    "0 to the number of steps are refused.",
}

FUNCTIONS = {
    "tanh": np.tanh,
    "relu": lambda v: np.where(v > 0, v, 0),
    "sigmoid": expit,
    "affine": lambda v, alpha, beta: alpha * v + beta,
    "leaky_relu": lambda v, alpha: np.where(v < 0, alpha * v, v),
    "thresholded_relu": lambda v, alpha: v * (v > alpha),
    "scaled_tanh": lambda v, alpha, beta: alpha * np.tanh(beta * v),
    "hard_sigmoid": lambda v: np.interp(v, [-2.5, 2.5], [0, 1]),
    "elu": lambda v, alpha: np.where(v < 0, alpha * (np.exp(v) - 1), v),
    "softsign": lambda v: v / (1 + abs(v)),
    "softplus": lambda v: np.logaddexp(0, v),
}


def samples():
    draw = Draws("lstmLayer")
    yield ops.LstmLayer(**layer_arguments(draw))
    yield ops.LstmLayer(
        **layer_arguments(draw, "NTS", "backward", (), np.float32), return_last_h=False
    )
    yield ops.LstmLayer(
        **layer_arguments(draw, "NST", "bidirectional_concat", ("initial_c", "peepholes")),
        **activation_arguments("cell", "scaled_tanh"),
        **activation_arguments("output", "elu"),
        cell_clip=0.7,
    )
    yield ops.LstmLayer(
        **layer_arguments(draw, "T2NS", "bidirectional_stack"), return_sequence=False
    )
    for data_format in ("NTS", "NST"):
        yield differs(
            ops.LstmLayer(**layer_arguments(draw, data_format, "bidirectional_stack", ()))
        )


def plain_loop(x, data_format, direction, sequence_lengths=None, cell_clip=np.inf, **given):
    def activate(role, value):
        name = given.get(f"{role}_activation", "sigmoid" if role == "gate" else "tanh")
        return FUNCTIONS[name](value, *CONSTANTS[name])

    letters = data_format.replace("2", "")
    x = np.einsum(f"{letters}->TNS", x)
    steps, batch, _ = x.shape
    units, sides = given["recurrent_weights"].shape[-2], given["weights"].ndim - 1
    output, last = np.zeros((sides, steps, batch, units)), np.zeros((2, sides, batch, units))

    def tensor(name, side, *shape):
        return given[name].reshape(sides, *shape)[side] if name in given else np.zeros(shape)

    for side, row in np.ndindex(sides, batch):
        times = range(steps if sequence_lengths is None else sequence_lengths[row])
        if direction == "backward":
            times = [steps - 1 - time for time in times]
        h, c = (tensor(name, side, batch, units)[row] for name in ("initial_h", "initial_c"))
        peep = tensor("peepholes", side, 3, units)
        for time in reversed(times) if side else times:
            z = x[time, row] @ tensor("weights", side, -1, 4 * units) + tensor(
                "bias", side, 4 * units
            )
            i, f, g, o = np.split(z + h @ tensor("recurrent_weights", side, units, -1), 4)
            i, f = activate("gate", i + peep[0] * c), activate("gate", f + peep[1] * c)
            c = np.clip(f * c + i * activate("cell", g), -cell_clip, cell_clip)
            h = activate("gate", o + peep[2] * c) * activate("output", c)
            output[side, time, row], last[:, side, row] = h, (h, c)
    if direction == "bidirectional_stack":
        return output.swapaxes(0, 1), *last
    merged = np.concatenate(output, -1) if direction == "bidirectional_concat" else output.sum(0)
    return np.einsum(f"TNS->{letters}", merged), *(last if sides == 2 else last[:, 0])


def assert_like_the_loop(arguments):
    op = ops.LstmLayer(**arguments)
    expected = plain_loop(**arguments)
    assert [spec.shape for spec in op.output_specs()] == [output.shape for output in expected]
    for results in (rnn.lstm_layer(**arguments), ndops.execute(rebuilt(op))):
        for actual, wanted in zip(results, expected, strict=True):
            assert_allclose(actual, wanted, atol=1e-12, strict=True)


@pytest.mark.parametrize("optional", [(), OPTIONAL])
@pytest.mark.parametrize("layout", LAYOUTS, ids="-".join)
def test_every_layout(layout, optional):
    assert_like_the_loop(layer_arguments(Draws("layouts"), *layout, optional))


@pytest.mark.parametrize("name", OPTIONAL)
def test_each_optional_input_alone_with_clipping(name):
    assert_like_the_loop(layer_arguments(Draws("alone"), optional=[name]) | {"cell_clip": 0.2})


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("name", CONSTANTS)
def test_every_activation(role, name):
    assert_like_the_loop(layer_arguments(Draws("activations")) | activation_arguments(role, name))


@pytest.mark.parametrize("data_format", ["NTS", "NST"])
def test_stacked_directions_come_time_first_in_every_format(data_format):
    arguments = layer_arguments(Draws("stacked"), "TNS", "bidirectional_stack")
    moved = {"x": np.einsum(f"TNS->{data_format}", arguments["x"]), "data_format": data_format}
    output = rnn.lstm_layer(**arguments | moved).output
    assert output.shape == (4, 2, 3, 2)
    assert_allclose(output, rnn.lstm_layer(**arguments).output)


def test_alphas_and_betas_close_up_in_the_slots():
    arguments = layer_arguments(Draws("slots"), optional=["initial_c"])
    op = ops.LstmLayer(
        **arguments, cell_activation="leaky_relu", output_activation="affine", output_beta=3
    )
    assert op.i_args == (0, 0, 2, 4, 3)
    assert op.t_args == (0, 0.01, 1, 3)
    assert op.b_args == (False, False, False, True, False, True, True, True)


def test_outputs_that_are_not_asked_for_are_none():
    arguments = layer_arguments(Draws("absent"))
    result = rnn.lstm_layer(**arguments, return_sequence=False, return_last_h=False)
    assert result.output is None and result.last_h is None
    assert_array_equal(result.last_c, rnn.lstm_layer(**arguments).last_c)


def test_padding_is_never_read():
    arguments = layer_arguments(Draws("padding"), direction="bidirectional_sum")
    expected = rnn.lstm_layer(**arguments)
    arguments["x"][2:, 0], arguments["x"][:, 2] = np.nan, np.inf
    for actual, wanted in zip(rnn.lstm_layer(**arguments), expected, strict=True):
        assert_array_equal(actual, wanted)


def test_steps_past_the_longest_sequence():
    arguments = layer_arguments(Draws("trimmed"), direction="bidirectional_concat")
    arguments["sequence_lengths"] = np.int32([2, 1, 0])
    assert_like_the_loop(arguments)
    check_gradient(ops.LstmLayer(**arguments))


def test_no_steps_leave_the_initial_states():
    arguments = layer_arguments(Draws("empty"), optional=["initial_h"])
    result = rnn.lstm_layer(**arguments | {"x": arguments["x"][:0]})
    assert result.output.shape == (0, 3, 2)
    assert_array_equal(result.last_h, arguments["initial_h"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x": np.ones((4, 5))}, "x must have 3 axes"),
        ({"weights": np.ones((4, 8))}, "weights must have shape"),
        ({"weights": np.ones((5, 9))}, "multiple of 4"),
        ({"recurrent_weights": np.ones((3, 8))}, "recurrent_weights must have shape"),
        ({"bias": np.ones(1)}, "bias must have shape"),
        ({"initial_c": np.ones((1, 2))}, "initial_c must have shape"),
        ({"peepholes": np.ones(9)}, "peepholes must have shape"),
        ({"direction": "bidirectional_sum"}, "weights must have shape"),
        ({"data_format": "T2NS"}, "'T2NS' or direction == 'bidirectional_stack'"),
        ({"sequence_lengths": [1, 2]}, "must hold 3 lengths"),
        ({"sequence_lengths": [1, 5, 2]}, "between 0 and the 4 steps"),
        ({"sequence_lengths": [1, -1, 2]}, "between 0 and the 4 steps"),
        ({"cell_clip": -1}, "requires cell_clip >= 0"),
        ({"gate_alpha": 0.5}, "sigmoid has no alpha"),
        (
            dict.fromkeys(["return_sequence", "return_last_h", "return_last_c"], False),
            "requires return_sequence or",
        ),
    ],
)
def test_bad_calls_are_refused_by_the_kernel_and_the_shape_rule(change, words):
    arguments = layer_arguments(Draws("bad")) | change
    with pytest.raises(OpError, match=words):
        rnn.lstm_layer(**arguments)
    with pytest.raises(OpError, match=words):
        ops.LstmLayer(**arguments).output_specs()


def test_inputs_that_disagree_are_refused_though_x_leaves_the_batch_free():
    x = ndops.Graph().placeholder("x", (4, None, 5), np.float64)
    weights = np.ones((5, 8)), np.ones((2, 8))
    with pytest.raises(OpError, match="must hold 3 lengths"):
        rnn.lstm_layer(x, *weights, sequence_lengths=[1, 2], initial_h=np.ones((3, 2)))


def test_a_flag_without_its_input_is_refused():
    op = ops.LstmLayer(**layer_arguments(Draws("flags")))
    with pytest.raises(OpError, match="bArg 4 promises peepholes"):
        rebuilt(op, inputs=op.inputs[:-1])


def test_a_layer_wide_enough_for_several_panels():
    draw = Draws("wide")
    tensors = {
        "x": draw.normal(3, 2, 5),
        "weights": draw.normal(5, 4 * 128),
        "recurrent_weights": draw.normal(128, 4 * 128) / 10,
    }
    assert_like_the_loop(tensors | {"data_format": "TNS", "direction": "forward"})
