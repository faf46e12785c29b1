"""Valid models that exporters seldom write."""

import numpy as np
import pytest

from ndops import Graph, GraphError, math, nn
from ndops_runtime.ir import control_flow
from tests.support.imports import by_onnxruntime, check_import, one_node, parsed

GENERATOR = np.random.default_rng(0)


def normal(*shape):
    return GENERATOR.standard_normal(shape, np.float32)


@pytest.mark.parametrize(
    ("sizes", "shape"),
    [
        ("s = Concat<axis = 0>(m, m)", (3, 0)),
        ("s = Concat<axis = 0>(m, n)", (3, 2)),
        ("d = Sub(n, n) s = Concat<axis = 0>(d, m)", (3, 2)),
        ("d = Sub(n, n) r = Constant<value_ints = [-1, 1]>() s = Concat<axis = 0>(d, r)", (3, 2)),
        ("r = Constant<value_ints = [-1]>() s = Concat<axis = 0>(m, r)", (3, 0)),
        ("e = Shape(empty) s = Concat<axis = 0>(n, e)", (3, 2)),
    ],
)
def test_a_computed_zero_in_reshape_copies_a_size(sizes, shape):
    model = parsed(f"""g (float[N, M] x, float[E] empty) => (float[] y) {{
        n = Shape<end = 1>(x) m = Shape<start = 1>(x) {sizes} y = Reshape(x, s) }}""")
    check_import(model, {"x": normal(*shape), "empty": normal(0)})


def test_sizes_stay_known_beside_one_that_may_be_zero():
    model = parsed("""g (float[N, 4] x, float[E] other) => (float[] y) {
        e = Shape(other) twos = Constant<value_ints = [2, 2]>() s = Concat<axis = 0>(e, twos)
        y = Reshape(x, s) }""")
    assert check_import(model, {"x": normal(3, 4), "other": normal(0)})["y"].shape == (None, 2, 2)


def test_a_reshape_to_a_tensors_own_sizes_looks_for_no_zero():
    model = parsed("""g (float[N, 2, 2] x, float[M, 2, 2] w) => (float[] y) {
        n = Shape<end = 1>(x) four = Constant<value_ints = [4]>() s = Concat<axis = 0>(n, four)
        product = MatMul(x, w) y = Reshape(product, s) }""")
    graph = check_import(model, {"x": normal(3, 2, 2), "w": normal(1, 2, 2)})
    assert "select" not in [node.op.function_name for node in graph.__ndops__.top.nodes]


@pytest.mark.parametrize(("counter", "flag"), [("[1]", ""), ("", "[1]"), ("[1]", "[1]")])
def test_a_loops_counter_and_condition_have_the_declared_shapes(counter, flag):
    model = parsed(f"""g (int64 n) => (int64[] counters, bool[] flags) {{
        counters, flags = Loop(n, "") <body = b (int64{counter} i, bool{flag} c)
            => (bool{flag} on, int64{counter} j, bool{flag} d) {{
                on = Identity(c) j = Identity(i) d = Identity(c) }}> }}""")
    found = Graph.from_onnx(model).run({"n": 3})
    assert found["counters"].tolist() == ([[0], [1], [2]] if counter else [0, 1, 2])
    assert found["flags"].shape == ((3, 1) if flag else (3,))


@pytest.mark.parametrize(
    ("opset", "shape", "statistics", "attributes"),
    [
        (7, (2, 3, 4), (3, 4), {"spatial": 0}),
        (7, (2, 3), (3,), {"spatial": 0}),
        (9, (5,), (1,), {}),
        (15, (5,), (1,), {}),
    ],
)
def test_batch_normalization_of_any_layout(opset, shape, statistics, attributes):
    inputs = [normal(*shape), *(abs(normal(*statistics)) for _ in range(4))]
    check_import(*one_node("BatchNormalization", opset, inputs, **attributes))


@pytest.mark.parametrize(
    ("size", "corners"),
    [((1, 1, 3, 2), 0), ((1, 1, 3, 2), 1), ((2, 3, 1, 4), 0), ((1, 2, 2, 3, 4), 1)],
)
@pytest.mark.parametrize("form", ["fixed", "free"])
def test_affine_grid_keeps_axes_of_one(size, corners, form):
    inputs = [normal(size[0], len(size) - 2, len(size) - 1), np.int64(size)]
    check_import(*one_node("AffineGrid", 20, inputs, form=form, align_corners=corners))


@pytest.mark.parametrize("noop", [0, 1])
@pytest.mark.parametrize(
    "name", ["Sum", "Prod", "Max", "Min", "Mean", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]
)
def test_a_reduction_takes_any_number_of_axes_in_a_run(name, noop):
    text = f"""g (float[2, 3] x, int64[n] axes) => (float[] y) {{
        y = Reduce{name}<noop_with_empty_axes = {noop}>(x, axes) }}"""
    for axes in ([], [1], [-1, 0]):
        check_import(parsed(text, 18), {"x": abs(normal(2, 3)), "axes": np.int64(axes)})


def test_sign_keeps_a_nan():
    model, feeds = one_node("Sign", 13, [np.float32([np.nan, -2, 0])])
    np.testing.assert_array_equal(Graph.from_onnx(model).run(feeds)["y0"], [np.nan, -1, 0])


def test_a_weight_that_became_an_option_cannot_be_set():
    text = "g (float[2] x) => (float[2] y) { c = Clip(x, low, high) y = Mul(c, high) }"
    graph = Graph.from_onnx(parsed(text, low=np.float32(0), high=np.float32(2)))
    with pytest.raises(GraphError, match="'high' cannot be set"):
        graph["high"].value = 3


def growing(depth, between):
    """Nodes that make `y{depth}` one longer than `one`, with a loop at each level."""
    d = depth
    if not d:
        return "y0 = Identity(one)"
    inner, result = growing(d - 1, between), f"y{d - 1}"
    if between == "If":
        inner = f"""r{d} = If(yes) <then_branch = t () => (float[] {result}) {{ {inner} }},
            else_branch = e () => (float[] o{d}) {{ o{d} = Identity(one) }}>"""
    elif between == "Scan":
        inner = f"""r{d} = Scan(one, one) <num_scan_inputs = 1,
            body = s (float[] a{d}, float[] e{d}) => (float[] {result}) {{ {inner} }}>"""
    return f"""y{d} = Loop(n, "", one) <body = b (int64 i{d}, bool c{d}, float[] v{d})
        => (bool on{d}, float[] w{d}) {{ on{d} = Identity(c{d}) {inner}
            w{d} = Concat<axis = 0>(v{d}, {f"r{d}" if between else result}) }}>"""


@pytest.mark.parametrize("between", ["", "If", "Scan"])
def test_nested_loops_that_grow_are_built_a_polynomial_number_of_times(between, monkeypatch):
    depth, builds, open_loop = 9, [], control_flow.open_loop
    monkeypatch.setattr(
        control_flow, "open_loop", lambda *given: builds.append(1) or open_loop(*given)
    )
    inputs = "float[1] one, int64 n, bool yes"
    model = parsed(f"g ({inputs}) => (float[] y{depth}) {{ {growing(depth, between)} }}")
    (found,) = Graph.from_onnx(model).run({"one": [1], "n": 1, "yes": True}).values()
    assert found.tolist() == [1] * (depth + 1)
    assert depth < len(builds) <= 3 * depth**2


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int32])
def test_onnxruntime_loads_a_relu_before_a_clip(dtype):
    g = Graph()
    math.clip_by_value(nn.relu(g.placeholder("x", (3,), dtype)), -1, 2).rename("y")
    found = by_onnxruntime(g.to_onnx(), {"x": np.array([-2, 1, 9], dtype)})
    assert found["y"].tolist() == [0, 1, 2]


def test_the_deepest_nesting_is_exported_and_a_deeper_one_refused():
    def exported(depth):
        g = Graph()
        is_on, x = g.placeholder("is_on", (), bool), g.placeholder("x", (1,))

        def nested(left):
            return g.cond(is_on, lambda: nested(left - 1), lambda: x) if left else -x

        return g.to_onnx(outputs=[nested(depth).rename("y")])

    feeds = {"is_on": np.array(True), "x": np.float32([2])}
    assert by_onnxruntime(exported(30), feeds)["y"] == [-2]
    with pytest.raises(GraphError, match="only 30 levels"):
        exported(31)
