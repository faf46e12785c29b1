"""Whole plans: random graphs both ways, threads, and errors."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

from ndops import Graph, OpError, base, cnn, linalg, math, nn, optimizers
from ndops_runtime.execution.plan import Plan
from ndops_runtime.kernels.numerics import threads
from tests.support.plans import assert_same, both_ways, normal, ops_in_plan

WIDTH = 8
IS_REPEATABLE = Plan._is_repeatable


def random_graph(seed, steps=12):
    """Every value has the shape (batch, WIDTH, WIDTH), and stays near 1 in size."""
    draw, g = random.Random(seed), Graph()
    values = [g.placeholder("x", [None, WIDTH, WIDTH], np.float32)]

    def leaf(*shape):
        make = draw.choice([g.variable, g.constant])
        return make(f"w{draw.random()}", normal(*shape, seed=draw.randrange(99)) / len(shape) ** 2)

    def layer_norm(a, _):
        centred = a + leaf(WIDTH) - math.reduce_mean(a, -1, keepdims=True)
        centred = centred - math.reduce_mean(centred, -1, keepdims=True)
        spread = math.reduce_mean(centred * centred, -1, keepdims=True)
        return centred / math.sqrt(spread + 1e-3) * leaf(WIDTH) + leaf(WIDTH)

    def reshaped(a, b):
        rows = base.expand_dims(base.shape_of(b)[0], 0)
        return base.reshape(a, base.concat([rows, np.array([WIDTH, -1])], 0))

    def normalized_convolution(a, _):
        y = cnn.conv_nd(a, leaf(WIDTH, WIDTH, 3), leaf(WIDTH), padding=1)
        return nn.batch_norm(y, leaf(WIDTH), abs(leaf(WIDTH)) + 1, leaf(WIDTH), axis=[1])

    simple = [
        layer_norm,
        reshaped,
        normalized_convolution,
        lambda a, b: math.tanh(a * b),
        lambda a, b: a - b / 2,
        lambda a, b: math.maximum(a, b * 0.5 + 0.01),
        lambda a, b: a + math.cos(leaf(WIDTH, 1)),
        lambda a, b: base.transpose(a, (0, 2, 1)),
        lambda a, b: base.identity(a),
        lambda a, b: a @ leaf(WIDTH, WIDTH) + leaf(WIDTH),
        lambda a, b: a * (math.erf(a / 2**0.5) + 1) * 0.5,
        lambda a, b: nn.softmax(linalg.matmul(a, b, transpose_y=True) / 8 + leaf(WIDTH)) @ b,
    ]

    def branch(a, b):
        first, second = draw.choices(simple, k=2)
        return g.cond(math.reduce_sum(a) > 0.1, lambda: first(a, b), lambda: second(b, a))

    def loop(a, b):
        body = draw.choice(simple)
        return g.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, body(v, b)), [0, a])[1]

    for _ in range(steps):
        values.append(draw.choice([*simple, branch, loop])(values[-1], draw.choice(values)))
    return g, [values[-1], *draw.sample(values[1:], 2)]


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_give_the_same_both_ways(seed):
    g, outputs = random_graph(seed)
    feeds = {"x": normal(1 + seed % 3, WIDTH, WIDTH, seed=seed)}
    ops_in_plan(g, feeds, *outputs)
    loss = math.reduce_sum(math.sin(outputs[0]))
    assert_same(*both_ways(g, lambda: g.gradients(feeds, loss=loss, wrt=["x"])))


def test_a_plan_follows_a_constant_that_is_set():
    g = Graph()
    x, scale = g.placeholder("x", [None], np.float32), g.constant("scale", np.float32(2))
    y = x * math.square(scale)
    assert y.eval({"x": [1]}) == 4
    scale.value = 3
    assert y.eval({"x": [1]}) == 9


def test_many_threads_may_run_one_graph_and_blas_gets_its_threads_back():
    g, outputs = random_graph(1)
    batches = [{"x": normal(1200, WIDTH, WIDTH, seed=seed)} for seed in range(8)]
    g.optimize = False
    wanted = [g.run(feeds, outputs) for feeds in batches]
    g.optimize = True
    with threadpoolctl.threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda feeds: g.run(feeds, outputs), batches))
        assert threads.count() == 2
    for pair in zip(wanted, found, strict=True):
        assert_same(*pair)


def test_an_error_names_the_users_own_node(monkeypatch):
    monkeypatch.setattr(Plan, "_is_repeatable", IS_REPEATABLE)
    g = Graph()
    x = g.placeholder("x", [None], np.float32)
    y = math.exp((x + g.placeholder("y", [None], np.float32)).rename("total")) * 2
    with pytest.raises(OpError, match="node 'total'"):
        y.eval({"x": [1, 2], "y": [1, 2, 3]})


@pytest.mark.parametrize("optimizer", [optimizers.Adam(0.1, l2=0.1), optimizers.Momentum(0.1)])
def test_a_large_weight_steps_as_its_small_pieces_do(optimizer):
    g, start = Graph(), normal(3, 40_000)
    pieces = [g.variable(f"row{at}", row) for at, row in enumerate(start)]
    whole = g.variable("whole", start)
    loss = sum(math.reduce_sum(math.sin(weight)) for weight in (whole, *pieces))
    g.fit([{}] * 3, loss=loss, optimizer=optimizer)
    assert np.array_equal(whole.value, [piece.value for piece in pieces])
    assert not np.allclose(whole.value, start)


def test_a_profile_names_the_nodes_that_were_fused():
    g = Graph()
    product = (g.placeholder("x", [None, 3], np.float32) @ normal(3, 2)).rename("product")
    (row,) = g.profile({"x": normal(4, 3)}, (product + normal(2)).rename("biased"))
    assert (row.name, row.op, row.covers) == ("biased", "Dense", ("product",))


def test_copies_keep_the_switch():
    g, outputs = random_graph(0, steps=2)
    g.optimize = False
    assert not g.copy().optimize and not g.subgraph(outputs).optimize
