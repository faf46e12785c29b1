"""What release 427ba9f stored. Never regenerate format_1: users have kept its like."""

import importlib
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import Graph
from ndops_runtime.formats.samediff.tables import read_graph

RELEASED = Path(__file__).parent / "format_1"
RESULTS = json.loads((RELEASED / "whole/results.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:node .* Java")


@pytest.fixture
def whole(project):
    """The package, generated anew from the stored schema."""
    shutil.copytree(RELEASED / "whole", project.folder, dirs_exist_ok=True)
    project.ndops("generate", "whole.pbtxt", "-o", "whole_ops")
    package = project.load(name="whole_ops")
    importlib.import_module("whole_kernels")
    return package


def unpickled():
    return pickle.loads(Path("objects.pickle").read_bytes())


def saved_again(graph):
    graph.save("again.fb")
    return Graph.load("again.fb")


OPENERS = {"file": lambda: Graph.load("graph.fb"), "pickle": lambda: unpickled()["graph"]}


def test_a_small_graph_and_its_package(project):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)
    project.ndops("generate", "ops.pbtxt", "-o", "kept_ops")
    package = project.load(name="kept_ops")
    assert package.base.roll([1, 2, 3], places=1).tolist() == [3, 1, 2]
    graph = Graph.load("graph.fb")
    assert type(graph["doubled"].op) is package.ops.Double
    assert graph.run({"x": [1, 2]}, "total")["total"] == pytest.approx(2 * 2.75 * 3 * 4)
    assert graph.fit([{"x": [1, 2]}]) == [pytest.approx(2 * 2.75 * 3)]
    assert graph["w"].value == pytest.approx(2.5)


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
@pytest.mark.parametrize("then", [lambda graph: graph, Graph.copy, saved_again])
def test_a_whole_model_runs_and_trains_on(whole, opened, then):
    graph = then(opened())
    for feeds, expected in zip(RESULTS["feeds"], RESULTS["runs"], strict=True):
        for name, value in graph.run(feeds, expected).items():
            assert_allclose(value, expected[name], rtol=1e-12, err_msg=name)
    graph.fit(RESULTS["feeds"])
    assert_allclose(graph["w"].value, RESULTS["w_after_one_more_epoch"], rtol=1e-12)
    assert (graph["picked"].op.factor, type(graph["linked"].op)) == (10, whole.ops.Multiply)
    assert graph.run(RESULTS["feeds"][0], "inner")["inner"].shape == (2,)


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_a_kept_op_is_still_kept(whole, opened):
    assert saved_again(opened()).missing_ops == ["unheard_of"]
    nodes = {each["opName"]: each for each in read_graph(Path("again.fb").read_bytes())["nodes"]}
    for name in ("unheard_of", "tensorarraywritev3"):
        assert nodes[name]["properties"] == [{"name": "colour", "s": ["red"]}]


def test_other_pickled_objects(whole):
    loose = unpickled()
    assert loose["variable"] is loose["graph"]["branch"]
    assert ndops.execute(loose["op"])[0].tolist() == [2, 0, 1]
    assert ndops.lists.stack_list(loose["list"]).tolist() == [[1, 2], [3, 4]]
    assert loose["spec"] == ndops.TensorSpec((2,), np.dtype(np.float64))
    assert loose["optimizer"] == ndops.optimizers.Momentum(0.25)
    assert (len(loose["history"]), len(loose["history"].batch_losses)) == (1, 3)
    assert type(loose["error"]) is ndops.GraphError


def test_a_stored_schema_computes_and_differentiates(whole):
    with pytest.warns(DeprecationWarning):
        assert whole.base.third_power(2.0, factor=3) == 24
    with pytest.warns(DeprecationWarning, match="Divide by 2"):
        whole.testing.check_gradient(whole.own.halve, [1.0, 2.0])
    assert whole.borrowed.repeat([1, 2], (2, 1)).tolist() == [1, 1, 2]
    for function in (
        whole.own.cube,
        whole.own.wave,
        lambda x: whole.borrowed.repeat(x, 2),
        lambda x: whole.math.multiply(x, x),
    ):
        whole.testing.check_gradient(function, [1.0, 2.0])
