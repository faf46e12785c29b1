"""A mistake in building, editing or differentiating a graph is refused, with its cause."""

import numpy as np
import pytest

import ndops
from ndops import Graph, GraphError, MissingGradientError, OpError, base, math, ops
from ndops_runtime.ir.verifier import verify


@pytest.fixture
def g():
    graph = Graph()
    x = graph.placeholder("x", (2, 3))
    graph.placeholder("any")
    graph.cond(x[0, 0] > 0, lambda: (x * 2).rename("inner"), lambda: x).rename("chosen")
    return graph


def test_of_building(g):
    x = g["x"]
    with pytest.raises(TypeError, match="apply takes an op"):
        g.apply(math.exp)
    with pytest.raises(KeyError, match="did you mean 'chosen'"):
        g["chosn"]
    with pytest.raises(GraphError, match="negative size"):
        g.placeholder("p", (-2,))
    with pytest.raises(GraphError, match="non-empty string"):
        x.rename("")
    with pytest.raises(GraphError, match="at least one variable"):
        g.while_loop(lambda: True, lambda: (), ())
    with pytest.raises(GraphError, match="has 1 variables, but its body gives 2"):
        g.while_loop(lambda v: v[0, 0] < 1, lambda v: (v, v), x)
    with pytest.raises(GraphError, match="holds no value to set"):
        x.value = np.ones((2, 3))
    with pytest.raises(GraphError, match="do not fit int8"):
        g.variable("small", np.int8(1)).value = 300
    with pytest.raises(GraphError, match="cannot be copied while a branch"):
        g.cond(True, g.copy, int)
    verify(g.__ndops__)


def test_a_value_of_an_unfinished_branch_cannot_leave_it(g):
    made = []

    def if_true():
        made.append(-g["x"])
        return made[0]

    with pytest.raises(GraphError, match="not yet, complete"):
        g.cond(True, if_true, lambda: made[0] + 1)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g: g["x"].reshape(0, -1), "could be any size"),
        (lambda g: g["x"].ravel("K"), "'C' or 'F'"),
        (lambda g: g["x"].squeeze(0), "size is not 1"),
        (lambda g: g["x"].swapaxes(0, 2), "axis 2 is out of range"),
        (lambda g: g["x"][0, 0][0], "is a scalar, and has no axis"),
        (lambda g: g["any"].squeeze((0, 1)), "rank must be known"),
        (lambda g: g["x"][g["any"] > 0], "rank of a mask"),
    ],
)
def test_of_array_methods(g, mistake, words):
    with pytest.raises(OpError, match=words):
        mistake(g)


def test_a_method_cannot_fill_an_array(g):
    with pytest.raises(TypeError, match="cannot fill `out`"):
        g["x"].sum(out=np.zeros(()))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g: g.replace("x", "inner"), "lies in a branch or loop that"),
        (lambda g: g.replace_op("chosen", ops.Exp), "has no op to replace"),
        (lambda g: g.replace_op("inner", lambda x, y: g["inner"].op), "must be new"),
        (lambda g: g.subgraph("chosen", inputs="inner"), "so it cannot be fed"),
    ],
)
def test_of_editing(g, mistake, words):
    before = g.summary()
    with pytest.raises(GraphError, match=words):
        mistake(g)
    assert g.summary() == before
    verify(g.__ndops__)


def test_a_run_cannot_use_a_value_of_the_other_branch(g):
    after = g["inner"] + g["chosen"]
    assert after.eval({"x": np.ones((2, 3))}).tolist() == [[4] * 3] * 2
    with pytest.raises(GraphError, match="'inner' lies in a branch that this run did not take"):
        after.eval({"x": -np.ones((2, 3))})


def test_no_gradient_passes_through_complex_numbers(g):
    z = g["x"].astype(np.complex64)
    with pytest.raises(MissingGradientError, match="is complex"):
        g.gradient_variables(z, "x")
    with pytest.raises(MissingGradientError, match="through complex numbers"):
        g.gradient_variables(base.cast(z, np.float32), "x")


def test_a_loop_cannot_repeat_a_draw_from_outside(g):
    x = g["x"]
    dropped = ndops.nn.dropout(x, 0.5)
    with pytest.raises(GraphError, match="made outside this loop"):
        g.while_loop(lambda v: v[0, 0] < 1, lambda v: v + g.gradient_variables(dropped, x)["x"], x)


def test_of_traced_functions():
    with pytest.raises(TypeError, match="expected a function"):
        ndops.function(3)
    with pytest.raises(OpError, match="names no tensor"):
        ndops.value_and_grad(lambda _: 1.0)({})
    with pytest.raises(OpError, match="an argument that argnums names"):
        ndops.value_and_grad(math.square)("two")


def test_a_pickle_of_a_newer_format(g):
    newer = g.__getstate__() | {"format": 99}
    with pytest.raises(GraphError, match="newer ndops"):
        Graph.__new__(Graph).__setstate__(newer)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda g: g["x"].uses.clear(), "lists other uses"),
        (lambda g: g["chosen"].uses.add(g["chosen"].node), "lists other uses"),
        (lambda g: g["x"].block.nodes.reverse(), "out of order"),
        (lambda g: setattr(g["x"].block, "results", (g["inner"],)), "used outside its block"),
        (lambda g: setattr(g["chosen"].node, "inputs", ()), "lists other inputs"),
        (lambda g: setattr(g["inner"], "node", None), "out of place"),
    ],
)
def test_the_verifier_finds_damage(g, damage, words):
    damage(g)
    with pytest.raises(GraphError, match=words):
        verify(g.__ndops__)
