import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, grad, ops, rnn
from tests.support.draws import Draws
from tests.support.lstm import (
    CONSTANTS,
    LAYOUTS,
    OPTIONAL,
    ROLES,
    activation_arguments,
    layer_arguments,
)

NOT_CHECKED_WHEN_LONG = {
    "lstmLayer_bp": "It takes a Python step for each step in time.",
}

DIFFERENCES = {
    "lstmLayer_bp": "Direction 4, bidirectional_stack, takes a gradient [time, 2, batch, units] in "
    "every data format; ND4J reads the wrong axes in formats 1 and 2, NTS and NST. Sequence "
    "lengths outside 0 to the number of steps are refused.",
}
OUTPUTS = ("output", "last_h", "last_c")
CHANGES_NOTHING = {
    "lstmLayer_bp.grad_last_h": "A thresholded ReLU lets none of the samples through."
}


def incoming(draw, arguments, outputs=OUTPUTS):
    results = rnn.lstm_layer(**arguments)._asdict()
    return {
        f"grad_{name}": draw.normal(*results[name].shape, dtype=results[name].dtype)
        for name in outputs
    }


def samples():
    draw = Draws("lstmLayer_bp")
    for arguments, outputs in [
        (layer_arguments(draw), OUTPUTS),
        (layer_arguments(draw, "NTS", "backward", (), np.float32), ["last_c"]),
        (
            layer_arguments(draw, "NST", "bidirectional_concat", ["peepholes"])
            | activation_arguments("cell", "elu"),
            ["output"],
        ),
        (layer_arguments(draw, optional=["bias", "initial_h", "initial_c", "peepholes"]), OUTPUTS),
        (layer_arguments(draw, "T2NS", "bidirectional_stack", ["bias"]), ["output", "last_h"]),
    ]:
        yield ops.LstmLayerBp(**arguments, **incoming(draw, arguments, outputs))


def assert_like_finite_differences(arguments, outputs=OUTPUTS):
    draw = Draws("directions")
    grads = incoming(draw, arguments, outputs)

    def loss(name, offset):
        results = rnn.lstm_layer(**arguments | {name: arguments[name] + offset})
        return sum(np.vdot(getattr(results, output), grads[f"grad_{output}"]) for output in outputs)

    for field, actual in grad.lstm_layer_bp(**arguments, **grads)._asdict().items():
        name = field.removeprefix("grad_")
        if name not in arguments:
            assert actual is None
        elif name == "sequence_lengths":
            assert_array_equal(actual, np.zeros_like(arguments[name]), strict=True)
        else:
            assert actual.shape == arguments[name].shape
            for way in draw.normal(2, *actual.shape):
                slope = (loss(name, 1e-7 * way) - loss(name, -1e-7 * way)) / 2e-7
                assert_allclose(np.vdot(actual, way), slope, rtol=1e-5, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("optional", [(), OPTIONAL])
@pytest.mark.parametrize("layout", LAYOUTS, ids="-".join)
def test_every_layout(layout, optional):
    assert_like_finite_differences(layer_arguments(Draws("layouts"), *layout, optional))


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("name", CONSTANTS)
def test_every_activation(role, name):
    assert_like_finite_differences(
        layer_arguments(Draws("activations")) | activation_arguments(role, name)
    )


@pytest.mark.parametrize("output", OUTPUTS)
def test_each_gradient_alone_with_clipping(output):
    arguments = layer_arguments(Draws("clip"), direction="bidirectional_sum")
    assert_like_finite_differences(arguments | {"cell_clip": 0.3}, [output])


def test_one_number_stands_for_a_whole_gradient():
    arguments = layer_arguments(Draws("scalar"), "NST", "bidirectional_concat")
    full = {
        name: np.full_like(gradient, 2)
        for name, gradient in incoming(Draws("scalar"), arguments).items()
    }
    actual = grad.lstm_layer_bp(**arguments, **dict.fromkeys(full, 2.0))
    for got, wanted in zip(actual, grad.lstm_layer_bp(**arguments, **full), strict=True):
        assert_allclose(got, wanted)


def test_padding_is_never_read():
    arguments = layer_arguments(Draws("padding"), direction="bidirectional_sum")
    arguments |= incoming(Draws("padding"), arguments)
    expected = grad.lstm_layer_bp(**arguments)
    arguments["x"][2:, 0] = arguments["grad_output"][2:, 0] = np.nan
    for actual, wanted in zip(grad.lstm_layer_bp(**arguments), expected, strict=True):
        assert_array_equal(actual, wanted)


@pytest.mark.parametrize("name", CONSTANTS)
def test_huge_sums_do_not_warn_in_either_pass(name):
    arguments = layer_arguments(Draws("huge"), optional=(), dtype=np.float32)
    arguments |= {"x": arguments["x"] * 1000, "cell_activation": name}
    with np.errstate(all="raise"):
        results = (
            *rnn.lstm_layer(**arguments),
            *grad.lstm_layer_bp(**arguments, grad_output=1.0)[:3],
        )
    assert all(gradient.dtype == np.float32 and np.isfinite(gradient).all() for gradient in results)


@pytest.mark.parametrize(
    ("grads", "words"),
    [
        ({}, "requires grad_output is not None or"),
        ({"grad_last_h": np.ones(2)}, "grad_last_h must have shape"),
        ({"grad_output": 1.0, "sequence_lengths": [1, 5, 2]}, "between 0 and the 4 steps"),
        ({"grad_output": 1.0, "sequence_lengths": [1, -1, 2]}, "between 0 and the 4 steps"),
    ],
)
def test_bad_gradients_and_lengths_are_refused(grads, words):
    arguments = layer_arguments(Draws("bad")) | grads
    with pytest.raises(OpError, match=words):
        grad.lstm_layer_bp(**arguments)
    with pytest.raises(OpError, match=words):
        ops.LstmLayerBp(**arguments).output_specs()
