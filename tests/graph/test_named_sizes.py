"""A size that the user names is one size in a run, while an import's names are labels."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import ndops
from ndops import Graph, optimizers

FROZEN = Path(__file__).parents[1] / "files/format_2/named_sizes"
EQUAL, UNEQUAL = {"p": [1, 2, 3], "t": [1, 1, 1]}, {"p": [1, 2, 3], "t": [1]}
MESSAGE = "the size 'n' is 3 in axis 0 of feed 'p', but 1 in axis 0 of feed 't'"


def named():
    g = Graph()
    error = g.placeholder("p", ("n",)) * g.variable("w", np.float32(1)) - g.placeholder("t", ("n",))
    g.loss_variables = error.sum().rename("loss")
    return g


def reloaded(g):
    g.save("graph.fb")
    return Graph.load("graph.fb")


COPIES = [
    lambda g: g,
    Graph.copy,
    lambda g: pickle.loads(pickle.dumps(g)),
    reloaded,
    lambda g: g.subgraph("loss", ["p"]),
]


@pytest.mark.parametrize("copied", COPIES)
def test_every_run_holds_a_name_to_one_size(copied, project):
    g = copied(named())
    assert g.run(EQUAL, "loss")["loss"] == 3
    for run in (
        g.run,
        g.gradients,
        g.profile,
        g["loss"].eval,
        lambda feeds: g.fit([feeds], optimizer=optimizers.SGD(0.1)),
        lambda feeds: g.fit([EQUAL], optimizer=optimizers.SGD(0.1), validation=[feeds]),
    ):
        with pytest.raises(ndops.GraphError, match=MESSAGE):
            run(UNEQUAL)


def test_a_name_may_stand_twice_in_one_shape():
    total = Graph().placeholder("x", ("n", None, "n", "m")).sum()
    assert total.eval({"x": np.ones((2, 3, 2, 4))}) == 48
    with pytest.raises(ndops.GraphError, match="but 3 in axis 2"):
        total.eval({"x": np.ones((2, 3, 3, 4))})


@pytest.mark.parametrize("copied", COPIES)
def test_an_imports_names_stay_labels(copied, project):
    g = copied(Graph.from_onnx(named().to_onnx()))
    assert g.run(UNEQUAL, "loss")["loss"] == 3
    assert g.to_onnx().graph.input[0].type.tensor_type.shape.dim[0].dim_param == "n"


def test_the_names_of_format_2_stay_labels(project):
    stored = Graph.load(FROZEN / "graph.fb"), pickle.loads((FROZEN / "graph.pickle").read_bytes())
    for g in (*stored, *map(reloaded, stored)):
        assert g.run(UNEQUAL, "loss")["loss"] == 3
