"""Each pass by itself: that it finds its pattern, and leaves near misses alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from ndops import Graph, base, linalg, math, nn, ops, random
from tests.support.plans import assert_same, both_ways, normal, ops_in_plan


def graph_of(*shape, dtype=np.float32):
    g = Graph()
    x = g.placeholder("x", [None, *shape[1:]], dtype)
    return g, x, {"x": normal(*shape, dtype=dtype)}


def test_constants_are_folded_and_equal_values_shared():
    g, x, feeds = graph_of(4, 3)
    weights = math.sin(g.constant("w", normal(3)))
    y = math.atan2(math.cos(x), weights) % math.cos(x)
    assert ops_in_plan(g, feeds, y) == ["Cos+Atan2+Floormod"]


def test_zeros_of_either_sign_are_not_shared():
    g, x, feeds = graph_of(4, 3)
    assert ops_in_plan(g, feeds, math.atan2(0.0, x), math.atan2(-0.0, x)) == ["Atan2"] * 2


def test_draws_effects_and_subclasses_are_left_alone(capsys):
    calls = []

    class Counted(ops.Exp):
        def compute(self, x):
            calls.append(1)
            return np.exp(x)

    g, x, _ = graph_of(2)
    fixed = g.constant("c", normal(2))
    counted = Counted(fixed).output_variable() + Counted(fixed).output_variable()
    spread = random.uniform(base.shape_of(x)) - random.uniform(base.shape_of(x))
    for _ in range(2):
        assert g.run({"x": normal(2)}, [counted, spread])[spread.name].all()
    assert len(calls) == 4


def spelled_layer_norm(x, axis=-1, root=lambda centred, spread: centred / math.sqrt(spread)):
    centred = x - math.reduce_mean(x, axis, keepdims=True)
    spread = math.reduce_mean(centred**2, axis, keepdims=True) + 1e-5
    g = x.graph
    return root(centred, spread) * g.variable("gain", normal(6)) + g.variable(
        "b", normal(6, seed=1)
    )


SPELLINGS = {
    "layer norm": (spelled_layer_norm, "Normalized"),
    "rsqrt": (lambda x: spelled_layer_norm(x, 1, lambda a, b: math.rsqrt(b) * a), "Normalized"),
    "gelu": (lambda x: x * (math.erf(x / 2**0.5) + 1) * 0.5, "ExactGelu"),
    "half first": (lambda x: 0.5 * x * (1 + math.erf(x * 0.5**0.5)), "ExactGelu"),
    "half inside": (lambda x: x * (0.5 * (1 + math.erf(x * 0.5**0.5))), "ExactGelu"),
    "tanh": (
        lambda x: x / 2 * (1 + math.tanh(0.7978845608 * (x + 0.044715 * x**3))),
        "PreciseGelu",
    ),
    **{
        name: (
            lambda x, cube=cube: x * (math.tanh((cube(x) * 0.044715 + x) * 0.7978845608) + 1) / 2,
            "PreciseGelu",
        )
        for name, cube in {
            "product": lambda x: x * (x * x),
            "square": lambda x: x * math.square(x),
            "power": lambda x: x**2 * x,
            "cube": math.cube,
        }.items()
    },
    "swish": (lambda x: nn.sigmoid(x) * x, "Swish"),
    "clip": (lambda x: math.minimum(math.maximum(x, -0.5), 1), "ClipByValue"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_layer_that_is_spelled_out_becomes_one_op(name):
    (g, x, feeds), (build, op) = graph_of(6, 6), SPELLINGS[name]
    y = build(x)
    assert ops_in_plan(g, feeds, y) == [op]
    loss = math.reduce_sum(y * normal(6, 6, seed=2))
    wrt = [name for name in ("x", "gain", "b") if name in g]
    assert_same(*both_ways(g, lambda: g.gradients(feeds, loss=loss, wrt=wrt)))


@pytest.mark.parametrize(
    "build",
    [
        lambda x: spelled_layer_norm(x, axis=0),
        lambda x: spelled_layer_norm(x, root=lambda centred, spread: math.sqrt(spread) / centred),
        lambda x: spelled_layer_norm(x, root=lambda _, spread: x / math.sqrt(spread)),
        lambda x: x * (math.erf(2**0.5 / x) + 1) * 0.5,
        lambda x: x * (math.erf(x / 1.4) + 1) * 0.5,
        lambda x: x * (math.erf(x / 2**0.5) + 1) * 0.25,
        lambda x: x * (math.erf(-x / 2**0.5) + 1) * 0.5,
        lambda x: math.minimum(math.maximum(x, 1), -1),
    ],
)
def test_a_near_miss_stays_as_it_is(build):
    g, x, feeds = graph_of(6, 6)
    assert not {"Normalized", "ExactGelu", "ClipByValue"} & set(ops_in_plan(g, feeds, build(x)))


def test_a_value_inside_a_pattern_keeps_its_gradient():
    g, x, feeds = graph_of(6, 6)
    gate = nn.sigmoid(x)
    found = g.gradients(feeds, loss=math.reduce_sum(gate * x), wrt=[gate])
    assert_allclose(found[gate.name], feeds["x"])


def test_a_constant_inside_a_pattern_keeps_its_gradient():
    g, x, feeds = graph_of(6, 6)
    y = x * (math.erf(x / 2**0.5) + 1) * g.constant("half", np.float32(0.5))
    assert_allclose(g.gradients(feeds, y, ["half"])["half"], 2 * y.eval(feeds).sum(), rtol=1e-5)


def test_erf_and_gelu_keep_float32s_digits():
    x = np.concatenate([np.linspace(-9, 9, 200_001), np.geomspace(1e-30, 1e30, 999)])
    x = x.astype(np.float32)
    assert_allclose(math.erf(x), special.erf(x.astype(float)), rtol=4e-7)
    _, fed, _ = graph_of(1)
    y = nn.exact_gelu(fed + 0)
    assert_allclose(y.eval({"x": x}), x * special.ndtr(x.astype(float)), rtol=3e-7, atol=2e-7)
    tail = np.linspace(-12, 1, 999, dtype=np.float32)
    assert_allclose(y.eval({"x": tail}), tail * special.ndtr(tail.astype(float)), rtol=1e-4)


@pytest.mark.parametrize("shape", [(2, 3, 5, 4), (2, 5, 160, 4), (3, 0, 4), (7, 4)])
@pytest.mark.parametrize("size", [1, 300])  # at which the powers overflow
@pytest.mark.parametrize("mask", [None, "zeros", "keys", "row", "wider"])
def test_attention(shape, size, mask):
    g, x, feeds = graph_of(*shape)
    steps = shape[-2]
    scores = linalg.matmul(x, math.cos(x), transpose_y=True) * (size / 2)
    if mask:
        hidden = {
            "zeros": np.zeros(steps),
            "keys": np.arange(steps) % 2,
            "row": np.ones((steps, 1)),
        }
        bias = hidden.get(mask, np.zeros((2,) + (1,) * len(shape))) * -1e4
        scores = scores + g.constant("mask", np.float32(bias))
    y = nn.softmax(scores) @ math.sin(x)
    if size == 1 and mask != "row":
        assert "Attention" in ops_in_plan(g, feeds, y)
    else:  # where rounding the scores moves the result by itself
        plain, optimized = both_ways(g, lambda: y.eval(feeds))
        assert_allclose(optimized, plain, atol=2e-3)


@pytest.mark.parametrize("rows", [0, 3, 200])
def test_a_batch_times_a_matrix_is_one_product(rows):
    g, x, feeds = graph_of(2, rows, 6)
    y = g.variable("b", normal(4)) + linalg.matmul(x, normal(4, 6), transpose_y=True)
    assert ops_in_plan(g, feeds, y) == ["Dense"]


@pytest.mark.parametrize("shape", [(3, 4), (3, 300, 200), (70_000, 1), (0, 4)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_elementwise_ops_run_as_a_region(shape, dtype):
    g, x, feeds = graph_of(*shape, dtype=dtype)
    y = nn.relu(math.tanh(x * normal(shape[-1], dtype=dtype)) - x) / 3
    assert ops_in_plan(g, feeds, y) == ["Multiply+Tanh+Subtract+Relu+Divide"]
    assert ops_in_plan(g, {"x": np.asfortranarray(feeds["x"])}, y) == [
        "Multiply+Tanh+Subtract+Relu+Divide"
    ]


def test_a_region_overwrites_nothing_that_is_still_needed():
    g, x, feeds = graph_of(4, 4)
    product = x @ x
    view = base.transpose(product)
    ops_in_plan(g, feeds, view, math.exp(product) + 1, math.exp(view) + 1)
    _, total = g.while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t * (product + 1)), [0, x])
    ops_in_plan(g, feeds, total)


def test_a_value_in_a_branch_can_be_run_alone():
    g, x, feeds = graph_of(4, 3)
    g.cond(x.sum() < 100, lambda: math.exp(x + 1).rename("inner"), lambda: x)
    assert_allclose(g.run(feeds, "inner")["inner"], np.exp(feeds["x"] + 1), 1e-6)
