"""Which of an imported model's tensors are weights, and the gradients of masks and quantisers."""

import pickle
import re

import ml_dtypes
import numpy as np
import onnx
import onnx.parser
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper

from ndops import Graph, GraphError, base, math, nn, optimizers

f32 = np.float32
ANGLES = np.arange(4.0)[:, None] * [1, 0.3, 0.1, 0.01]


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(f32)


def model(body, inputs="float[4,4] x", opset=21, **stored):
    head = f'<ir_version: 10, opset_import: ["" : {opset}]> g ({inputs}) => (float y)'
    made = onnx.parser.parse_model(f"{head} {{ {body} }}")
    made.graph.output[0].type.tensor_type.ClearField("shape")
    made.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(stored[key]), key) for key in stored
    )
    return made


def layered(body, trainable=True, **stored):
    """A model whose `h` is a product with the weights `w`."""
    return Graph.from_onnx(
        model(f"h = MatMul(x, w) {body}", w=normal(4, 4), **stored), trainable=trainable
    )


def trained(graph):
    return {weight.name for weight in graph.variables if weight.trainable}


def reasons(graph):
    return dict(re.findall(r"^(\S+) .*\(frozen: (.*)\)$", graph.summary(), re.MULTILINE))


def causal(low):
    return np.triu(np.full((4, 4), low, f32), 1)


V, NORM = 1 + abs(normal(4)), {"g": normal(4, seed=1), "m": normal(4, seed=2)}
FROZEN = [
    ("y = Mul(h, c)", {"c": f32([[[0.5]]])}, "single number"),
    ("y = Add(h, c)", {"c": f32([0.5])}, "single number"),
    ("c = Constant<value_float = 0.5>() y = Mul(h, c)", {}, "single number"),
    (
        "b = Expand(c, size) y = LayerNormalization(h, g, b)",
        {"c": f32(0), "size": [4], "g": V},
        "single number",
    ),
    ("y = Add(h, c)", {"c": causal(-np.inf)}, "mask"),
    ("y = Add(h, c)", {"c": causal(-1e4)}, "mask"),
    ("d = Cast<to = 1>(c) y = Add(h, d)", {"c": causal(-1e9).astype(ml_dtypes.bfloat16)}, "mask"),
    ("y = Mul(h, c)", {"c": np.tri(4, dtype=f32)}, "mask"),
    ("d = Identity(c) y = BatchNormalization(h, g, m, d, d)", {"c": V, **NORM}, "statistic"),
    ("q = QuantizeLinear(h, c) y = DequantizeLinear(q, c)", {"c": V}, "quantiser"),
    (
        "d = Cast<to = 1>(i) e = Mul(d, c) y = MatMul(h, e)",
        {"c": normal(20), "i": np.eye(4, 20, dtype="i1")},
        "quantiser",
    ),
    (
        "q, s, z = DynamicQuantizeLinear(h) p = MatMulInteger(q, i, z) d = Cast<to = 1>(p) "
        "both = Mul(s, c) y = Mul(d, both)",
        {"c": V, "i": np.eye(4, dtype="i1")},
        "quantiser",
    ),
    (
        "a = MatMul(x, c) b = Concat<axis = 1>(a, a) s = Sin(b) t = ReduceSum(s) y = Mul(h, t)",
        {"c": V[:, None]},
        "frequencies",
    ),
    (
        "y = Add(h, c)",
        {"c": f32(np.hstack([np.sin(ANGLES[:, :2]), np.cos(ANGLES[:, :2])]))},
        "sines",
    ),
]


@pytest.mark.parametrize(("body", "stored", "reason"), FROZEN)
def test_what_no_author_trains_is_frozen_with_its_reason(body, stored, reason):
    graph = layered(body, **stored)
    assert reasons(graph).keys() == {"c"} and reason in reasons(graph)["c"]
    assert trained(graph) == {"w"} | (stored.keys() & NORM.keys())
    feeds = {"x": normal(4, 4, seed=3)}
    assert_allclose(graph["y"].eval(feeds), layered(body, False, **stored)["y"].eval(feeds), 1e-5)


@pytest.mark.parametrize(
    ("body", "stored"),
    [
        ("y = PRelu(h, c)", {"c": f32([0.25])}),
        ("c = Constant<value_float = 0.25>() y = PRelu(h, c)", {}),
        ("p = MatMul(h, v) y = Add(p, c)", {"v": normal(4, 1), "c": f32([0])}),
        ("y = Gemm<transB = 1>(h, v, c)", {"v": normal(1, 4), "c": f32([0])}),
        ("y = Add(h, c)", {"c": np.zeros(4, f32)}),
        ("y = MatMul(h, c)", {"c": np.tri(4, dtype=f32)}),
        ("a = Mul(h, c) y = Sin(a)", {"c": V}),  # no positions
        ("a = Mul(x, c) b = Add(a, v) s = Sin(b) y = Mul(h, s)", {"c": V, "v": V}),  # a bias
        ("c = Constant<value_floats = [1.0, 2.0, 3.0, 4.0]>() y = Mul(h, c)", {}),
    ],
)
def test_what_looks_alike_trains(body, stored):
    graph = layered(body, **stored)
    assert trained(graph) == {"w", "c", *stored}
    assert graph.gradients({"x": normal(4, 4, seed=3)}, "y")["c"].any()


@pytest.mark.parametrize(
    "body",
    [
        "d = Sub(h, m) e = Add(v, eps) r = Sqrt(e) s = Div(d, r) t = Mul(s, g) y = Add(t, b)",
        "d = Sub(h, m) t = Mul(g, d) e = Add(v, eps) r = Sqrt(e) s = Div(t, r) y = Add(s, b)",
        "e = Add(v, eps) r = Sqrt(e) i = Reciprocal(r) f = Mul(i, g) s = Mul(h, f) t = Mul(m, f) "
        "u = Sub(b, t) y = Add(s, u)",
    ],
)
def test_a_batch_norm_that_is_spelled_out(body):
    graph = layered(body, v=V, b=normal(4), eps=f32(1e-5), **NORM)
    assert trained(graph) == {"w", "g", "b"}


def test_frequencies_that_are_expanded_to_the_batch_are_frozen():
    body = """size = Shape(x)  e = Expand(c, size)  a = Mul(e, x)  s = Sin(a)  y = MatMul(s, w)"""
    made = model(body, "float[n,4] x", c=V, w=normal(4, 4))
    assert trained(Graph.from_onnx(made, trainable=True)) == {"w"}


def test_rotary_tables_are_frozen():
    graph = layered(
        "a = Mul(h, c) b = Mul(x, s) y = Add(a, b)", c=f32(np.cos(ANGLES)), s=f32(np.sin(ANGLES))
    )
    assert trained(graph) == {"w"}


@pytest.mark.parametrize("read", ["Identity", "Cast<to = 1>"])
def test_a_tensor_with_two_roles_is_split(read):
    ones, zeros, feeds = (
        np.ones(4, np.float16 if "Cast" in read else f32),
        np.zeros(4, f32),
        {"x": normal(4, 4)},
    )
    shared = layered(f"s = {read}(g) y = BatchNormalization(h, s, b, b, s)", g=ones, b=zeros)
    body = f"s = {read}(g) y = BatchNormalization(h, s, b, m, v)"
    apart = layered(body, g=ones, b=zeros, m=zeros, v=f32(ones))
    for graph in (shared, apart):
        graph.fit(
            [feeds], loss=((graph["y"] - 1) ** 2).mean(), optimizer=optimizers.SGD(0.1), epochs=3
        )
    assert trained(shared) == {"w", "g", "b"} and reasons(shared).keys() == {"g/frozen", "b/frozen"}
    assert [output.name for output in shared.outputs][:1] == ["y"] and len(shared.outputs) == 2
    assert_array_equal(shared["y"].eval(feeds), apart["y"].eval(feeds))


def test_torchs_older_exporter_gives_equal_parameters_as_identities():
    made = model("second = Identity(first) h = Mul(x, first) y = Mul(h, second)", first=V)
    assert trained(Graph.from_onnx(made, trainable=True)) == {"first"}
    made.producer_name = "pytorch"
    assert trained(Graph.from_onnx(made, trainable=True)) == {"first", "second"}


def normed(trainable):
    body = """n = BatchNormalization(h, bn_g, bn_b, bn_m, bn_v)
        t = Constant<value_float = 2.0>()  y = Mul(n, t)"""
    return layered(body, trainable, bn_g=V, bn_b=V, bn_m=V, bn_v=V)


@pytest.mark.parametrize(
    ("picks", "wanted"),
    [
        (["bn_*"], {"bn_g", "bn_b"}),
        ("w", {"w"}),
        (("?", "bn_m", "t"), {"w", "bn_m", "t"}),
        ([], set()),
    ],
)
def test_globs_pick_among_the_weights_and_a_whole_name_picks_anything(picks, wanted):
    assert trained(normed(picks)) == wanted


@pytest.mark.parametrize(
    ("picks", "error", "words"),
    [
        (["bm_g"], GraphError, "nearest are 'bn_g'"),
        (["*_v"], GraphError, "running statistic.*whole name"),
        ([1], TypeError, "list of names"),
    ],
)
def test_a_pick_of_nothing_is_refused(picks, error, words):
    with pytest.raises(error, match=words):
        normed(picks)


def test_the_reasons_travel_and_follow_changes(tmp_path):
    normed(["w", "bn_g"]).save(tmp_path / "m.fb", java="ignore")
    graph = pickle.loads(pickle.dumps(Graph.load(tmp_path / "m.fb"))).subgraph("y")
    graph["bn_m"].trainable, graph["w"].trainable = True, False
    assert reasons(graph) == {
        "w": "trainable was set to False",
        "bn_b": "trainable does not pick it",
        "bn_v": "a running statistic",
        "t": "a single number",
    }
    assert graph.summary().endswith(" 8 trainable values")


def slopes(made, x, optimize=True):
    graph = Graph.from_onnx(made)
    graph.optimize = optimize
    return graph.gradients({"x": x}, "y", ["x"])["x"]


@pytest.mark.parametrize("between", ["p = Identity(q)", "t = Transpose(q) p = Transpose(t)"])
@pytest.mark.parametrize(
    ("zero", "reach"),
    [
        (np.uint8(128), 64),
        (np.int8(0), 64),
        (np.int16(0), 2**14),
        (ml_dtypes.float8_e4m3fn(0), 224),
    ],
)
def test_a_gradient_passes_a_quantiser_within_its_range(between, zero, reach):
    body = f"q = QuantizeLinear(x, s, z) {between} y = DequantizeLinear(p, s, z)"
    made = model(body, "float[5] x", s=f32(0.5), z=zero)
    x = f32([-np.inf, -0.9, 0.013, 0.9, 1.1]) * reach
    assert slopes(made, x).tolist() == [0, 1, 1, 1, 0]
    assert np.isfinite(Graph.from_onnx(made)["y"].eval({"x": x})).all()


@pytest.mark.parametrize("optimize", [False, True])
def test_dynamic_quantisation_has_the_float_models_gradient(optimize):
    w, x = np.int8(normal(128, 8) * 30), normal(128, 128)
    body = """q, s, z = DynamicQuantizeLinear(x)  i = MatMulInteger(q, w, z)
        c = Cast<to = 1>(i)  y = Mul(c, s)"""
    found = slopes(model(body, "float[128,128] x", w=w), x, optimize)
    assert_allclose(found, np.broadcast_to(w.sum(1), x.shape), atol=1e-3)


def test_a_gradient_passes_quantised_layers():
    body = """q = QuantizeLinear(x, s, z)  c = QLinearConv(q, s, z, w, s, z, s, z, b)
        m = MaxPool<kernel_shape = [2]>(c)  p = QLinearMatMul(m, s, z, v, s, z, s, z)
        y = DequantizeLinear(p, s, z)"""
    stored = {"w": np.int8([[[10]]]), "b": np.int32([5]), "v": np.int8([[30]]), "z": np.int8(0)}
    made = model(body, "float[1,1,2] x", s=f32(0.1), **stored)
    assert_allclose(slopes(made, f32([[[0.52, 1.03]]])), [[[0, 3]]], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("length", [3, 160], ids=["plain", "optimized"])
def test_a_fully_masked_row_of_attention_has_no_part_in_the_gradient(length):
    x, mask = normal(1, 1, length, 4), np.tri(length, dtype=bool)
    mask[:, 0] = False  # as if the first token were padding

    def gradient(x, mask):
        inputs = f"float[1,1,{len(mask)},4] x"
        return slopes(model("y = Attention(x, x, x, mask)", inputs, 23, mask=mask), x)[0, 0]

    found = gradient(x, mask)
    assert not found[0].any()
    assert_allclose(found[1:], gradient(x[:, :, 1:], mask[1:, 1:]), atol=1e-4)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("function", [nn.softmax, nn.log_softmax])
def test_a_row_of_minus_infinities_whose_result_is_dropped_has_no_gradient(function):
    graph = Graph()
    result = function(graph.variable("x", [[-np.inf, -np.inf], [0, 1]]))
    found = graph.gradients({}, base.select(math.isnan(result), 0, result)[:, 0])["x"]
    assert found[0].tolist() == [0, 0] and found[1, 0] == pytest.approx(-found[1, 1]) != 0
