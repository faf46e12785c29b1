"""Float16 models run as in onnxruntime on a CPU, and no sound model makes NumPy warn."""

import pickle
import tracemalloc

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import Graph, math, optimizers
from tests.support.draws import Draws
from tests.support.imports import by_onnxruntime, parsed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
HALVES = np.float16([1.001, 300])
SINGLES = np.float32([1.0001, 1e5])
NORM = """g (float16[n, 32] x) => (float16[n, 32] y) {
    h = MatMul(x, w)  squares = Mul(h, h)  mean = ReduceMean<axes = [-1]>(squares)
    size = Sqrt(mean)  y = Div(h, size) }"""


def norm_model():
    return parsed(NORM, w=Draws("w").normal(32, 32).astype(np.float16))


def large_rows(count):
    """The squares of their products overflow float16."""
    return {"x": (Draws("x").normal(count, 32) * 200).astype(np.float16)}


def assert_agrees(got, model, feeds):
    for name, wanted in by_onnxruntime(model, feeds).items():
        assert got[name].dtype == wanted.dtype
        assert_allclose(got[name], wanted, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("count", [2, 600])
@pytest.mark.parametrize("trainable", [False, True])
def test_values_between_nodes_do_not_overflow(count, trainable):
    model, feeds = norm_model(), large_rows(count)
    got = Graph.from_onnx(model, trainable=trainable).run(feeds)["y"]
    assert got.dtype == np.float16
    assert_allclose(got, by_onnxruntime(model, feeds)["y"], atol=4e-3)


@pytest.mark.parametrize(
    ("kinds", "body", "x"),
    [
        ("float float", "h = Cast<to = 10>(x)  y = Cast<to = 1>(h)", SINGLES),
        ("float float", "h = Cast<to = 10>(x)  r = Sqrt(h)  y = Cast<to = 1>(r)", SINGLES),
        ("float float16", "y = Cast<to = 10>(x)", SINGLES),
        ("int64 float16", "h = Cast<to = 10>(x)  y = Sqrt(h)", np.int64([2049, 100_000])),
        ("float16 float", "s = Mul(x, x)  y = Cast<to = 1>(s)", HALVES),
        ("float16 int32", "s = Mul(x, x)  y = Cast<to = 6>(s)", HALVES),
        ("float16 bool", "s = Mul(x, x)  y = IsInf(s)", HALVES),
        ("float16 float16", "s = Mul(x, x)  t = Transpose(s)  y = Sqrt(t)", HALVES),
        ("float16 float16", "y = Add(x, x)", np.float16([-65504, -np.inf])),
        ("float16 float16", "y = Softmax(x)", np.float16([-np.inf, -np.inf])),
        ("float float", "l = Log(x)  n = IsInf(l)  y = Where(n, x, l)", np.float32([0, 2])),
    ],
)
def test_casts_and_infinities_are_onnxruntimes(kinds, body, x):
    given, result = kinds.split()
    model = parsed(f"g ({given}[2] x) => ({result}[2] y) {{ {body} }}", 20)
    assert_agrees(Graph.from_onnx(model).run({"x": x}), model, {"x": x})


def test_the_body_of_a_loop_and_both_branches_are_wide_too():
    model = parsed("""g (float16[2] x, int64 n, bool c) => (float16[2] y) {
        y = Loop(n, , x)<body = b (int64 i, bool on, float16[2] v) => (bool go, float16[2] w) {
            go = Identity(on)
            w = If(c)<then_branch = t () => (float16[2] r) { s = Mul(v, x)  r = Sqrt(s) },
                      else_branch = e () => (float16[2] q) { p = Mul(v, x)  q = Div(p, x) }> }>
    }""")
    graph = Graph.from_onnx(model)
    for c in (True, False):
        assert_array_equal(graph.run({"x": HALVES, "n": 3, "c": c})["y"], HALVES, strict=True)


def test_a_fine_tuned_model_stays_float16_in_files_pickles_and_exports(tmp_path):
    graph, feeds = Graph.from_onnx(norm_model(), trainable=True), large_rows(4)
    before = graph.run(feeds)["y"]
    graph.fit([feeds] * 3, loss=math.reduce_mean(graph["y"]), optimizer=optimizers.Adam(0.05))
    after = graph.run(feeds, ["y"])
    assert abs(after["y"] - before).max() > 0.05
    graph.save(tmp_path / "tuned.fb")
    for copy in (Graph.load(tmp_path / "tuned.fb"), pickle.loads(pickle.dumps(graph))):
        assert_array_equal(copy.run(feeds, ["y"])["y"], after["y"], strict=True)
        model = copy.to_onnx(outputs=["y"])
        assert {one.data_type for one in model.graph.initializer} == {onnx.TensorProto.FLOAT16}
        assert_allclose(by_onnxruntime(model, feeds)["y"], after["y"], atol=4e-3)


@pytest.mark.parametrize("trainable", [False, True])
def test_a_weight_is_widened_once_and_a_table_of_embeddings_never(trainable):
    table, w = np.ones((4000, 500), np.float16), np.ones((500, 500), np.float16)
    text = "g (int64[1] i) => (float16[1, 500] y) { x = Gather(table, i)  y = MatMul(x, w) }"
    graph = Graph.from_onnx(parsed(text, table=table, w=w), trainable=trainable)
    tracemalloc.start()
    try:
        graph.run({"i": [3]})
        held, first_peak = tracemalloc.get_traced_memory()
        tracemalloc.reset_peak()
        assert (graph.run({"i": [3]})["y"] == 500).all()
        assert tracemalloc.get_traced_memory()[1] - held < w.nbytes / 4
    finally:
        tracemalloc.stop()
    assert first_peak < 2 * table.nbytes


def test_a_graph_that_was_not_imported_rounds_each_node_and_warns():
    g = Graph()
    x = g.placeholder("x", (2,), np.float16)
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert np.isinf(math.sqrt(x * x).eval({"x": HALVES})[1])
