"""Whole graphs: names, sizes, weights, control flow and functions."""

import pickle

import ml_dtypes
import numpy as np
import pytest

from ndops import Graph, GraphError, math, optimizers
from tests.support.imports import by_onnxruntime, check_import, parsed

GENERATOR = np.random.default_rng(0)
X = GENERATOR.standard_normal((2, 3, 4), np.float32)
W = GENERATOR.standard_normal((4, 4), np.float32)


def ops_in(graph):
    return [node.op.function_name for node in graph.__ndops__.top.nodes]


def test_sizes_are_followed_through_a_computed_shape():
    model = parsed("""g (float[batch, 3, 4] x) => (float[batch, 3, 2, 2] y) {
        shape = Shape(x)
        front = Constant<value = int64[2] {0, 1}>()
        kept = Gather(shape, front)
        heads = Constant<value = int64[2] {2, 2}>()
        target = Concat<axis = 0>(kept, heads)
        y = Reshape(x, target)
    }""")
    graph = check_import(model, {"x": X})
    assert graph["y"].shape == (None, 3, 2, 2)
    assert graph.run({"x": X[:0]})["y"].shape == (0, 3, 2, 2)
    assert graph.__ndops__.size_names[graph["x"]] == ("batch", None, None)


@pytest.mark.parametrize(
    ("source", "axis", "width"),
    [("turned", 0, 12), ("x", 0, 12), ("other", 0, None)],
)
def test_a_remaining_size_is_known_if_the_free_one_is_the_tensors_own(source, axis, width):
    model = parsed(
        f"""g (float[a, 3, 4] x, float[b] other) => (float[c, d] y) {{
            product = MatMul(x, w)
            active = Relu(product)
            turned = Transpose<perm = [0, 2, 1]>(active)
            shape = Shape({source})
            count = Gather(shape, axis)
            target = Concat<axis = 0>(count, rest)
            y = Reshape(turned, target)
        }}""",
        w=W,
        axis=[axis],
        rest=[-1],
    )
    graph = check_import(model, {"x": X, "other": np.ones(4, np.float32)})
    assert graph["y"].shape == (None, width)


def test_an_import_adds_nothing_needless():
    model = parsed(
        """g (float[2, 3, 4] x) => (float[2, 12] y) {
            same = Cast<to = 1>(x)
            product = MatMul(same, w)
            unused = Exp(product)
            cubed = Pow(product, three)
            clipped = Clip(cubed, zero, three)
            rows = Shape<end = 1>(x)
            target = Concat<axis = 0>(rows, rest)
            y = Reshape(clipped, target)
        }""",
        w=W,
        three=np.float32(3),
        zero=np.float32(0),
        rest=[-1],
    )
    graph = check_import(model, {"x": X})
    assert ops_in(graph) == ["matmul", "cube", "clip_by_value", "reshape"]
    assert graph["product"].shape == (2, 3, 4)


def test_the_outputs_are_the_models_own_in_its_order(tmp_path):
    model = parsed("""g (float[2, 3, 4] x) => (float[] last, float[] first, float[] again) {
        first, spare = Split<axis = 2>(x)
        last = Exp(first)
        again = Identity(last)
    }""")
    graph = check_import(model, {"x": X})
    graph.save(tmp_path / "g.fb")
    for copy in (Graph.load(tmp_path / "g.fb"), pickle.loads(pickle.dumps(graph))):
        assert list(copy.run({"x": X})) == ["last", "first", "again"]
    assert list(graph.subgraph(["last"]).run({"x": X})) == ["last"]


def test_nodes_may_be_out_of_order_but_not_in_a_cycle():
    model = parsed("g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Exp(h) h = Neg(x) }")
    np.testing.assert_allclose(Graph.from_onnx(model).run({"x": X})["y"], np.exp(-X))
    model.graph.node[1].input[0] = "y"
    with pytest.raises(GraphError, match="cycle"):
        Graph.from_onnx(model)


def test_a_weight_can_be_set_although_constants_were_computed_from_it():
    model = parsed(
        "g (float[3, 4] x) => (float[3, 4] y) { t = Transpose(w) y = MatMul(x, t) }", w=W
    )
    graph = Graph.from_onnx(model)
    assert not graph.variables
    graph["w"].value = 2 * np.eye(4, dtype=np.float32)
    np.testing.assert_array_equal(graph.run({"x": X[0]})["y"], 2 * X[0])


def test_training_leaves_an_exporters_numbers_and_running_statistics_alone():
    ones = np.ones(4, np.float32)
    model = parsed(
        """g (float[n, 4] x) => (float[n, 4] y) {
            product = MatMul(x, w)
            normal = BatchNormalization(product, gain, bias, mean, variance)
            y = Pow(normal, two)
        }""",
        w=W,
        two=np.float32(2),
        **dict.fromkeys(("gain", "bias", "mean", "variance"), ones),
    )
    graph = Graph.from_onnx(model, trainable=True)
    assert len(graph.variables) == 6
    assert {weight.name for weight in graph.variables if weight.trainable} == {"w", "gain", "bias"}
    graph.loss_variables = math.reduce_mean(graph["y"])
    history = graph.fit([{"x": X[0]}] * 20, optimizer=optimizers.Adam(0.05))
    assert history.batch_losses[-1] < history.batch_losses[0] / 2


def test_a_model_of_lone_numbers_trains_them():
    model = parsed("g (float[2] x) => (float[2] y) { y = Mul(x, w) }", w=np.float32(2))
    assert Graph.from_onnx(model, trainable=True)["w"].trainable


LOOP = """g (float[n, 4] x, int64 trips) => (float[n, 4] last, float[t, n, 4] all) {
    yes = Constant<value = bool {1}>()
    last, all = Loop(trips, yes, x) <body = body (int64 trip, bool going, float[n, 4] h)
                                             => (bool more, float[n, 4] next, float[n, 4] row) {
        product = MatMul(h, w)
        total = ReduceSum<keepdims = 0>(product)
        zero = Constant<value = float {0}>()
        is_positive = Greater(total, zero)
        next = If(is_positive) <
            then_branch = yes () => (float[n, 4] squashed) { squashed = Tanh(product) },
            else_branch = no () => (float[n, 4] damped) { damped = Softsign(product) }>
        row = Identity(next)
        three = Constant<value = int64 {3}>()
        more = Less(trip, three)
    }>
}"""


@pytest.mark.parametrize("trips", [1, 3, 9])
def test_a_loop_ends_by_its_count_or_its_condition(trips, tmp_path):
    feeds = {"x": X[0], "trips": np.array(trips)}
    graph = check_import(parsed(LOOP, w=W), feeds)
    graph.save(tmp_path / "g.fb", java="ignore")
    loaded = Graph.load(tmp_path / "g.fb").run(feeds)["all"]
    np.testing.assert_array_equal(loaded, graph.run(feeds)["all"])


def test_gradients_pass_through_loops_and_branches():
    feeds, step = {"x": X[0], "trips": np.array(3)}, 1e-3 * W.T
    graph = Graph.from_onnx(parsed(LOOP, w=W), trainable=True)
    slope = graph.gradients(feeds, math.reduce_sum(graph["all"]))["w"]
    ahead, behind = (by_onnxruntime(parsed(LOOP, w=w), feeds)["all"] for w in (W + step, W - step))
    assert (slope * step).sum() == pytest.approx((ahead - behind).sum() / 2, rel=0.01)


def test_a_branch_that_the_sizes_rule_out_is_not_built():
    model = parsed("""g (float[n, 3] x) => (float[n, 3] y) {
        width = Shape<start = 1>(x)
        one = Constant<value = int64[1] {1}>()
        is_one = Equal(width, one)
        y = If(is_one) <then_branch = yes () => (float[n] flat) { flat = Squeeze(x, one) },
                        else_branch = no () => (float[n, 3] same) { same = Neg(x) }>
    }""")
    assert ops_in(Graph.from_onnx(model)) == ["neg"]


def test_a_scan_runs_along_any_axis_in_either_direction():
    model = parsed("""g (float[2, 4] start, float[2, n, 4] x)
                      => (float[2, 4] last, float[2, 4, n] all) {
        last, all = Scan(start, x) <
            num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [-1],
            body = body (float[2, 4] h, float[2, 4] item) => (float[2, 4] next, float[2, 4] row) {
                next = Sub(item, h)
                row = Exp(next)
            }>
    }""")
    check_import(model, {"start": X[:, 0], "x": X})


@pytest.mark.parametrize("rows", ["3", "n"])
def test_sequences_are_split_edited_and_joined(rows):
    model = parsed(f"""g (float[{rows}, 4] x, int64 at) => (float[4, m] y, float[4] z) {{
        items = SplitToSequence<keepdims = 0>(x)
        z = SequenceAt(items, at)
        doubled = Add(z, z)
        longer = SequenceInsert(items, doubled, at)
        shorter = SequenceErase(longer)
        y = ConcatFromSequence<axis = 1, new_axis = 1>(shorter)
    }}""")
    check_import(model, {"x": X[0], "at": np.array(-2)})


def test_functions_nest_and_pass_their_attributes_on():
    model = parsed("""g (float[2, 3, 4] x) => (float[2, 3, 4] y) {
        h = acme.Twice<slope = 0.5>(x)
        y = acme.Leak(h)
    }
    <domain: "acme", opset_import: ["" : 17, "acme" : 1]>
    Twice <slope> (x) => (y) { h = acme.Leak<alpha: float = @slope>(x) y = Add(h, h) }
    <domain: "acme", opset_import: ["" : 17]>
    Leak <alpha: float = 0.25> (x) => (y) { y = LeakyRelu<alpha: float = @alpha>(x) }
    """)
    found = Graph.from_onnx(model).run({"x": X})["y"]
    np.testing.assert_array_equal(found, np.where(X > 0, 2 * X, X / 4))


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.float8_e4m3fn])
def test_narrow_weights_are_saved_with_a_warning_for_java(dtype, tmp_path):
    model = parsed(
        "g (float[90] x) => (float[90] y) { wide = Cast<to = 1>(w) y = Mul(x, wide) }",
        opset=21,
        w=np.array([-3, 0, 5] * 30, dtype),
    )
    with pytest.warns(UserWarning, match="Java has no"):
        Graph.from_onnx(model).save(tmp_path / "g.fb")
    found = Graph.load(tmp_path / "g.fb").run({"x": np.full(90, 2, np.float32)})["y"]
    assert found.tolist() == [-6, 0, 10] * 30
