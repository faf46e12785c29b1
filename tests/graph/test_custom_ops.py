"""A custom op stays itself."""

import copy
import pickle

import numpy as np
import pytest

import ndops
from ndops import Graph, OpError, math, ops
from tests.support.schemas import ACME, ACME_KERNELS, ROOT

COPIERS = [Graph.copy, copy.copy, copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))]


class LoudGather(ops.Gather):
    def __init__(self, x, indices, factor):
        super().__init__(x, indices)
        self.factor = factor

    def do_diff(self, grads):
        return {"x": super().do_diff(grads)["x"] * self.factor}


@pytest.mark.parametrize("copier", COPIERS)
def test_a_subclass_lives_beside_the_stock_op(copier):
    graph = Graph()
    w = graph.variable("w", [1.0, 2.0])
    custom = LoudGather(w, [0], factor=10).output_variable().rename("custom")
    (custom + ops.Gather(w, [1]).output_variable()).rename("loss")
    graph.gradients({}, "loss")
    copied = copier(graph)
    w.value = [7, 7]
    assert (type(copied["custom"].op), copied["custom"].op.op_name) == (LoudGather, "gather")
    assert copied.gradients({}, "loss")["w"].tolist() == [10, 1]
    assert copied.run()["loss"] == 3


@pytest.mark.parametrize("copier", COPIERS)
def test_an_op_from_a_users_package(project, copier):
    project.write("acme_kernels.py", ACME_KERNELS)
    acme, graph = project.load(ACME), Graph()
    acme.act.scaled_tanh(graph.variable("w", [0.0]), scale=3).rename("y")
    copied = copier(graph)
    assert type(copied["y"].op) is acme.ops.ScaledTanh
    assert copied.gradients({}, "y")["w"] == 3


@pytest.mark.parametrize("copier", COPIERS)
def test_running_a_cell_again_is_no_conflict(copier):
    def cell():
        class Halved(ops.Exp):
            def compute(self, x):
                return x / 2

        graph = Graph()
        Halved(graph.constant("c", 8.0)).output_variable().rename("y")
        return graph

    assert [copier(graph).run()["y"] for graph in (cell(), cell())] == [4, 4]


def test_ids():
    class Named(ops.Gather, custom_id="acme.gather"):
        pass

    assert (ops.Gather.custom_id, LoudGather.custom_id, Named.custom_id) == (
        None,
        "LoudGather",
        "acme.gather",
    )


def test_compute_and_output_specs_can_change_together_but_must_agree():
    class Doubled(ops.Exp):
        def compute(self, x):
            return np.tile(x, 2)

    class Declared(Doubled):
        def output_specs(self):
            return [ndops.TensorSpec([4], np.float64)]

    graph = Graph()
    x = graph.constant("x", [1.0, 2.0])
    assert graph.run({}, math.neg(Declared(x).output_variable()))["neg"].tolist() == [
        -1,
        -2,
        -1,
        -2,
    ]
    with pytest.raises(OpError, match="does not fit its output_specs"):
        graph.run({}, Doubled(x).output_variable())


def test_a_kernel_cannot_change_what_other_nodes_read():
    class InPlace(ops.Exp):
        def compute(self, x):
            return np.exp(x, out=x)

    graph = Graph()
    shared = graph.variable("w", [0.0]) * 2
    with pytest.raises(OpError, match=r"node 'exp'.*read-only"):
        graph.run({}, [InPlace(shared).output_variable(), shared + 1])


def test_an_op_with_no_shape_rule_runs_eagerly_and_says_what_to_add(project):
    project.write("acme_kernels.py", ACME_KERNELS)
    acme = project.load(ACME.replace("CONFIGURABLE_OP_IMPL", "CUSTOM_OP_IMPL"))
    assert acme.act.scaled_tanh(100.0) == 1.5
    with pytest.raises(OpError, match=r"no shape rule.*shapeRule.*scaled_tanh_specs"):
        acme.act.scaled_tanh(Graph().placeholder("x"))


def test_the_custom_gather_example(project):
    printed = project.python(ROOT / "examples/custom_gather.py").stdout
    assert printed == "MeanGather [[1.0, 2.0], [3.0, 4.0], [0.0, 0.0]]\n"


@pytest.mark.parametrize("stock", [ops.Exp, ops.Tile, ops.Relu])
def test_a_subclass_may_name_its_attributes_freely(stock):
    names = "_arguments _outputs _state _scope _slots _read _formulas _bind _diff_by_op node"
    arguments = {"reps": 2} if stock is ops.Tile else {}

    class Crowded(stock):
        def __init__(self, x):
            self.__dict__.update(dict.fromkeys(names.split(), "mine"))
            super().__init__(x, **arguments)

    graph = Graph()
    x = graph.placeholder("x", (1,), np.float64)
    Crowded(x).output_variable().rename("custom")
    stock(x, **arguments).output_variable().rename("stock")
    copied = graph.copy()
    assert {getattr(copied["custom"].op, name) for name in names.split()} == {"mine"}
    assert copied.gradients({"x": [1]}, "custom", "x") == copied.gradients({"x": [1]}, "stock", "x")


def test_a_profile_counts_the_bytes_of_all_outputs():
    class OwnHalves(ops.Split):
        def compute(self, x, **_):
            return np.split(x, 2)

    graph = Graph()
    OwnHalves(graph.placeholder("x", (6,)), 2).output_variables()
    assert [row.bytes for row in graph.profile({"x": np.ones(6)})] == [24]
