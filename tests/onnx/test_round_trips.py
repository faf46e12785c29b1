"""An op that ONNX has comes back from a round trip as itself."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, math, ops, optimizers
from tests.support.draws import Draws
from tests.support.exports import assert_exports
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
    ("TopK", [X, np.int64([2])], {"outputs": 2, "largest": 0, "axis": 1}),
    ("Pad", [X, np.int64([0, 0, 1, 2, 0, 0, 3, 0])], {"mode": "edge"}),
    ("Pad", [X, np.int64([1, 2]), None, np.int64([-1])], {"mode": "wrap"}),
    ("DFT", [floats(2, 8, 1), np.int64(6)], {"onesided": 1}),
    ("STFT", [floats(2, 16, 1), np.int64(2), floats(4)], {}),
    ("GroupNormalization", [floats(2, 4, 3), floats(4), floats(4)], {"num_groups": 2}),
    ("LayerNormalization", [X, floats(6, 7), floats(6, 7)], {"axis": -2}),
    ("DepthToSpace", [floats(1, 8, 2, 3)], {"blocksize": 2, "mode": "CRD"}),
    ("Trilu", [X, np.int64(1)], {"upper": 0}),
    ("ScatterND", [X, np.int64([[1, -1], [0, 1]]), floats(2, 6, 7)], {}),
    ("ScatterND", [X, np.int64([[1], [1]]), floats(2, 3, 6, 7)], {"reduction": "max"}),
    ("DeformConv", [X, floats(2, 3, 2, 2), floats(2, 8, 5, 6)], {}),
    ("GatherND", [X, np.int64([[2], [-1]])], {"batch_dims": 1}),
    ("Compress", [X, np.array([True, False, True])], {"axis": 1}),
    ("Split", [X], {"axis": 3, "num_outputs": 2, "outputs": 2}),
    ("ReverseSequence", [X, np.int64([1, 2, 2])], {}),
    ("Unique", [X.round()], {"outputs": 4}),
    ("ReduceL2", [X, np.int64([1])], {}),
    ("Hardmax", [X], {"axis": 1}),
    ("Sign", [X], {}),
    ("Gemm", [floats(2, 3), floats(4, 3), floats(4)], {"transB": 1, "alpha": 0.5, "beta": 2.0}),
    ("MaxPool", [X], {"kernel_shape": [2, 2], "outputs": 2}),
    ("AveragePool", [X], {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1}),
    ("Conv", [X, floats(2, 3, 3, 3)], {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    ("MaxPool", [X], {"kernel_shape": [3, 3], "strides": [2, 2], "auto_pad": "SAME_LOWER"}),
    ("Col2Im", [floats(1, 4, 4), np.int64([3, 3]), np.int64([2, 2])], {}),
    ("AffineGrid", [floats(2, 2, 3), np.int64([2, 1, 3, 4])], {}),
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


def kinds_in(model):
    return [node.op_type for node in model.graph.node if node.op_type != "Constant"]


SMALLEST = """g (float[n, m] x, int64[1] k) => (float[n, j] values, int64[n, j] indices) {
    h = Mul(x, w)  values, indices = TopK<largest = 0>(h, k) }"""
ROWS = {"x": floats(3, 5), "k": np.int64([2])}


@pytest.mark.parametrize("outputs", [["values", "indices"], ["values"], ["indices"]])
def test_a_pickled_node_comes_back_once_for_any_of_its_outputs(outputs):
    graph = Graph.from_onnx(parsed(SMALLEST, w=floats(5)), trainable=True)
    graph = pickle.loads(pickle.dumps(graph))
    graph["w"].value = floats(5)
    assert kinds_in(assert_exports(graph, ROWS, outputs=outputs)) == ["Mul", "TopK"]


@pytest.mark.parametrize(
    ("op_type", "inputs", "outputs"),
    [
        ("Slice", [X, np.int64([-1]), np.int64([1]), np.int64([3]), np.int64([-2])], 1),
        ("Split", [X, np.int64([0, 2])], 2),
        ("DFT", [floats(2, 4, 2), None, np.int64(1)], 1),
        ("Squeeze", [X[:1], np.int64([0])], 1),
    ],
)
def test_a_node_whose_options_are_fed_comes_back_alone(op_type, inputs, outputs):
    model, feeds = one_node(op_type, 21, inputs, outputs=outputs)
    kinds = kinds_in(assert_exports(Graph.from_onnx(model), feeds))
    assert [kind for kind in kinds if kind != "Optional"] == [op_type]


def test_an_edit_within_an_imported_node_reaches_the_export():
    graph = Graph.from_onnx(parsed(SMALLEST, w=floats(5)))
    (sort,) = (one for one in graph.__ndops__.top.nodes if one.op.function_name == "argsort")
    before = graph.run(ROWS)["values"]
    graph.replace(sort.outputs[0], math.argsort(graph["h"], descending=True))
    assert (graph.run(ROWS)["values"] > before).any()
    assert_exports(graph, ROWS)


def test_an_edit_of_an_imported_nodes_input_reaches_the_export():
    graph = Graph.from_onnx(parsed(SMALLEST, w=floats(5)))
    graph.replace(graph["h"], -graph["h"])
    assert_exports(graph, ROWS)


def test_the_gradient_of_an_imported_node_is_exported_beside_it():
    model, feeds = one_node("HardSwish", 21, [X])
    graph = Graph.from_onnx(model)
    graph.gradient_variables(graph["y0"].sum(), ["x0"])["x0"].rename("slope")
    assert "HardSwish" in kinds_in(assert_exports(graph, feeds, outputs=["y0", "slope"]))


@pytest.mark.parametrize(
    ("op_type", "inputs", "options"),
    [
        ("Pad", [X, np.int64([0, 0, 0, 1] * 2)], {"mode": "wrap"}),
        ("GroupNormalization", [floats(2, 4, 3), floats(4), floats(4)], {"num_groups": 2}),
        ("DeformConv", [X, floats(2, 3, 2, 2), floats(2, 8, 5, 6)], {}),
    ],
)
def test_a_node_that_an_earlier_opset_lacks_is_taken_apart(op_type, inputs, options):
    model, feeds = one_node(op_type, 21, inputs, form="constants", **options)
    assert op_type not in kinds_in(assert_exports(Graph.from_onnx(model), feeds, opset=18))[-1:]


LEAKY = "g (float[n] x, bool c) => (float[n] y) {{ {} }}"
PRELU = "PRelu(x, slope)"
BRANCH = f"a () => (float[n] z) {{ z = {PRELU} }}"
STEPS = {"x": np.float32([-2, 0.5, 3]), "c": np.array(True)}


def leaky(body=f"y = {PRELU}", **options):
    return Graph.from_onnx(parsed(LEAKY.format(body), slope=np.float32([0.1])), **options)


@pytest.mark.parametrize(
    "body", [f"y = {PRELU}", f"y = If(c) <then_branch = {BRANCH}, else_branch = {BRANCH}>"]
)
def test_a_constant_that_is_set_within_an_imported_node_reaches_the_export(body):
    graph = leaky(body)
    for node in graph.__ndops__.top.walk():
        if isinstance(node.op, ops.Less):
            node.inputs[1].value = 1
    assert_allclose(graph.run(STEPS)["y"], [-0.2, 0.05, 3], rtol=1e-6)
    assert_exports(graph, STEPS)


def test_another_op_within_an_imported_node_reaches_the_export():
    graph = leaky()
    assert graph.replace_op(ops.Less, ops.Greater) == 1
    assert "PRelu" not in kinds_in(assert_exports(graph, STEPS))


def test_a_trained_and_renamed_node_comes_back_with_its_new_weights():
    graph = leaky(trainable=True)
    graph.fit([STEPS], loss=(graph["y"] ** 2).sum(), optimizer=optimizers.SGD(0.1))
    graph["slope"].rename("leak")
    assert graph["leak"].value < 0.05
    assert kinds_in(assert_exports(graph.copy(), STEPS, outputs=["y"])) == ["PRelu"]


def test_a_value_within_an_imported_node_is_exported_and_fed():
    graph = leaky()
    graph["y"].node.inputs[0].rename("is_negative")
    assert "PRelu" in kinds_in(assert_exports(graph, STEPS, outputs=["is_negative", "y"]))
    feeds = {"x": STEPS["x"], "is_negative": np.array([False, True, True])}
    assert_exports(graph.subgraph(["y"], ["is_negative"]), feeds)


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize(
    "damage",
    [
        lambda source: (
            source | {"record": source["record"].replace('"largest": 0', '"largest": 1')}
        ),
        lambda source: source | {"record": source["record"][:-9]},
        lambda source: source | {"gives": [0] * len(source["gives"])},
        lambda source: source | {"takes": None},
        lambda source: {},
        lambda source: [source],
    ],
)
def test_a_damaged_note_of_an_imported_node_is_ignored(damage, tmp_path):
    graph = Graph.from_onnx(parsed(SMALLEST, w=floats(5)))
    for node in graph.__ndops__.top.nodes:
        node.source = node.source and damage(node.source)
    graph.save(tmp_path / "model.fb")
    assert len(kinds_in(assert_exports(Graph.load(tmp_path / "model.fb"), ROWS))) > 2


IDLE = """g (int64[n] unread, float[n] x, float[2] measured, float[n] mask) => (float[2, n] y) {
    size = Shape(measured)  one = Constant<value_ints = [1]>()  shape = Concat<axis = 0>(size, one)
    masked = Mul(x, mask)  y = Expand(masked, shape) }"""


def inputs_of(model):
    return [declared.name for declared in model.graph.input]


@pytest.mark.filterwarnings("ignore:.*Java")
def test_a_whole_export_takes_the_feeds_of_the_original(tmp_path):
    model = parsed(IDLE)
    feeds = {"unread": np.int64([1]), "x": floats(1), "measured": floats(2), "mask": floats(1)}
    Graph.from_onnx(model).save(tmp_path / "model.fb")
    exported = pickle.loads(pickle.dumps(Graph.load(tmp_path / "model.fb"))).to_onnx()
    assert list(exported.graph.input) == list(model.graph.input)
    assert_allclose(by_onnxruntime(exported, feeds)["y"], by_onnxruntime(model, feeds)["y"])


def test_an_export_drops_the_inputs_that_the_user_has_left_out():
    graph = Graph.from_onnx(parsed(IDLE))
    assert inputs_of(graph.to_onnx(outputs=["masked"])) == ["x", "mask"]
    assert inputs_of(graph.subgraph(["y"]).to_onnx()) == ["x", "mask"]
    graph.replace("mask", graph["x"])
    graph.placeholder("labels", (None,))
    assert inputs_of(graph.to_onnx()) == ["unread", "x", "measured"]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    "layer",
    [
        lambda x: math.clip_by_value(x / 7 + 0.5, 0, 1),
        lambda x: math.clip_by_value(x * 0.17 + 0.5, 0, 1) * x,
        lambda x: math.reduce_max(x * 1.1 + 0.013, 1),
    ],
)
def test_an_exported_gradient_does_not_rest_on_how_onnxruntime_rounds(layer, dtype):
    graph, feeds = Graph(), {"x": X.astype(dtype)}
    x = graph.placeholder("x", X.shape, dtype)
    graph.gradient_variables((layer(x) ** 2).sum(), ["x"])["x"].rename("slope")
    found = by_onnxruntime(graph.to_onnx(outputs=["slope"]), feeds)["slope"]
    assert_allclose(found, graph["slope"].eval(feeds), 5e-3, 5e-3)
