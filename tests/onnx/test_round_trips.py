"""An op that ONNX has comes back from a round trip as itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, math
from tests.support.draws import Draws
from tests.support.imports import by_onnxruntime, one_node, parsed

DRAW = Draws("round trips")


def floats(*shape):
    return DRAW.normal(*shape, dtype=np.float32)


def layer(gates, *more):
    rows = 2 * gates
    own = [floats(5, 3, 4), floats(2, rows, 4), floats(2, rows, 2), floats(2, 2 * rows)]
    return [*own, np.int32([5, 2, 3]), floats(2, 3, 2), *more]


X, CHANNELS = floats(2, 3, 6, 7), floats(3)
BOTH = {"hidden_size": 2, "direction": "bidirectional", "outputs": 2}
GATES = {"activations": ["HardSigmoid", "Softsign", "Sigmoid", "LeakyRelu"], "clip": 2.0}
GATES |= {"activation_alpha": [0.3, 0.1], "activation_beta": [0.4]}
CORNERS = np.float32([[0, 0, 4, 5], [0.5, 0, 4, 5], [2, 3, 6, 5]])
CASES = [
    ("RNN", layer(1), BOTH | {"activations": ["Relu", "Tanh"]}),
    ("GRU", layer(3), BOTH | GATES),
    ("GRU", layer(3), BOTH | {"linear_before_reset": 1}),
    ("LSTM", layer(4, floats(2, 3, 2), floats(2, 6)), BOTH | {"outputs": 3, "input_forget": 1}),
    ("RoiAlign", [X, CORNERS, np.int64([1, 0, 1])], {"output_height": 2, "spatial_scale": 0.5}),
    ("NonMaxSuppression", [CORNERS[None], floats(1, 2, 3), np.int64([2]), np.float32([0.5])], {}),
    ("GridSample", [X, floats(2, 3, 3, 2)], {"padding_mode": "reflection"}),
    ("Resize", [X, None, np.float32([1, 1, 2, 1.5])], {"nearest_mode": "floor"}),
    ("Resize", [X, None, None, np.int64([3, 9])], {"mode": "cubic", "axes": [2, 3]}),
    ("InstanceNormalization", [X, CHANNELS, CHANNELS], {}),
    ("MaxPool", [X], {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1}),
    ("ConvTranspose", [X, floats(3, 2, 3, 3)], {"strides": [2, 2], "pads": [1, 0, 2, 1]}),
    ("PRelu", [X, floats(3, 1, 1)], {}),
    ("ReduceMax", [X, np.int64([1])], {}),
    ("ReduceMean", [X, np.int64([1])], {}),
    ("ArgMax", [X], {"axis": 1}),
    ("TopK", [X, np.int64([2])], {"outputs": 2}),
]


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize(("op_type", "inputs", "options"), CASES, ids=[case[0] for case in CASES])
def test_the_export_of_a_saved_import_has_the_same_op(op_type, inputs, options, tmp_path):
    model, feeds = one_node(op_type, 21, inputs, form="free", **options)
    Graph.from_onnx(model).save(tmp_path / "model.fb")
    graph = Graph.load(tmp_path / "model.fb")
    exported = graph.to_onnx()
    kinds = [node.op_type for node in exported.graph.node]
    sizing = {"Constant", "Identity", "Cast", "Shape", "Gather", "Clip", "Concat", "Reshape"}
    assert [kind for kind in kinds if kind not in sizing] == [op_type]
    for got in (graph.run(feeds), by_onnxruntime(exported, feeds)):
        for name, wanted in by_onnxruntime(model, feeds).items():
            assert_allclose(got[name], wanted, atol=2e-5, strict=True)


def test_a_node_that_is_added_to_an_import_keeps_its_nan():
    model, feeds = one_node("Sqrt", 21, [np.float32([1, -1, 4])])
    graph = Graph.from_onnx(model)
    math.reduce_max(graph["y0"]).rename("largest")
    assert np.isnan(by_onnxruntime(graph.to_onnx(outputs=["y0", "largest"]), feeds)["largest"])


def test_negative_indices_and_ones_or_zeros_in_a_shape_are_left_to_onnx():
    model = parsed("""g (float[n, m] x, int64[k] at, int64[2] shape, int64[3] parts)
        => (float[a, b, c] y) {
        rows = Gather(x, at)  wide = Expand(rows, shape)  y = Reshape(wide, parts) }""")
    exported = Graph.from_onnx(model).to_onnx()
    assert "Where" not in {node.op_type for node in exported.graph.node}
    feeds = {"x": floats(3, 1), "at": np.int64([-1, 0]), "shape": np.int64([1, 4])}
    feeds["parts"] = np.int64([0, 2, -1])
    wanted = np.tile(feeds["x"][[-1, 0]], 4).reshape(2, 2, 2)
    assert_allclose(by_onnxruntime(exported, feeds)["y"], wanted, strict=True)


def test_a_batch_norm_needs_no_rank():
    text = """g (float[n] x, int64[k] shape) => (float[] y) {
        z = Reshape(x, shape)  y = BatchNormalization(z, v, v, v, v) }"""
    model, feeds = parsed(text, v=np.float32([1, 2])), {"x": floats(6), "shape": np.int64([3, 2])}
    exported = Graph.from_onnx(model).to_onnx()
    assert_allclose(by_onnxruntime(exported, feeds)["y"], by_onnxruntime(model, feeds)["y"])
