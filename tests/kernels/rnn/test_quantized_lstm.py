"""`tests/onnx` holds the layer to onnxruntime, on random options."""

import numpy as np
from numpy.testing import assert_allclose

from ndops import Graph, ops, rnn
from tests.support.random_nodes import Lots

SURROGATE_GRADIENTS = {"quantized_lstm": "The gradient passes straight through the rounding."}


def tensors(directions=1, per_column=(), dtype=np.float32):
    lot = Lots(f"{directions} directions")
    shapes = {"x": (3, 2, 3), "bias": (directions, 16), "peepholes": (directions, 6)}
    shapes |= {"initial_h": (directions, 2, 2), "initial_c": (directions, 2, 2)}
    given = {name: lot.floats(*shape).astype(dtype) / 2 for name, shape in shapes.items()}
    for name, rows in (("weights", 3), ("recurrent_weights", 2)):
        given[name] = lot.bytes(np.uint8, directions, rows, 8) // 2
        given[f"{name}_scale"] = lot.scales(directions, *per_column).astype(dtype) / 4
        given[f"{name}_zero_point"] = np.full((directions, *per_column), 64, np.uint8)
    return given


def samples():
    layer = ops.QuantizedLstm
    yield layer(**tensors(2), direction="bidirectional", sequence_lengths=[3, 1])
    yield layer(**tensors(per_column=(8,)), direction="reverse", input_forget=True, clip=0.8)
    others = {"activations": ["hard_sigmoid", "softsign", "tanh"], "constants": [0.3, 0.4]}
    yield layer(**tensors(dtype=np.float64), **others)


def test_values_and_gradients_are_near_those_of_the_float_layer():
    given, graph = tensors(2), Graph()
    floats = {name: given[name] for name in ("bias", "peepholes", "initial_h", "initial_c")}
    for name in ("weights", "recurrent_weights"):
        floats[name] = ((given[name] - np.float32(64)) * given[f"{name}_scale"][:, None, None]).mT
    feeds, x = {"x": given.pop("x")}, graph.placeholder("x", (3, 2, 3))
    rounded = rnn.quantized_lstm(x, **given, direction="bidirectional").output
    exact = rnn.recurrent_layer(x, **floats, cell="lstm", direction="bidirectional").output
    assert_allclose(rounded.eval(feeds), exact.eval(feeds), atol=5e-3)
    found, wanted = (graph.gradients(feeds, y.sum(), ["x"])["x"] for y in (rounded, exact))
    assert_allclose(found, wanted, atol=2e-2 * abs(wanted).max())
