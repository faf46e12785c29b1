"""What was stored under ND4J's rules for dtypes keeps its values. So do the builder's calls."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import Graph

STORED = Path(__file__).parent / "format_2" / "dtypes"
RECORD = json.loads((STORED / "results.json").read_text())
OPENERS = {
    "file": lambda: Graph.load("graph.fb"),
    "pickle": lambda: pickle.loads(Path("graph.pickle").read_bytes()),
}


@pytest.fixture
def linked(project):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)
    project.ndops("generate", "ops.pbtxt", "-o", "linked_ops")
    return project.load(name="linked_ops")


@pytest.mark.filterwarnings("ignore:.*Java", "ignore:overflow")
@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_a_stored_graph_keeps_its_values_also_when_stored_anew(linked, opened):
    graph = opened()
    graph.save("anew.fb")
    for each in (graph, Graph.load("anew.fb"), pickle.loads(pickle.dumps(graph))):
        found = each.run(RECORD["feeds"], list(RECORD["results"]))
        assert {
            name: [value.dtype.name, value.tolist()] for name, value in found.items()
        } == RECORD["results"]


def test_a_pickled_op_keeps_its_value():
    difference, total = pickle.loads((STORED / "ops.pickle").read_bytes())
    assert_array_equal(ndops.execute(difference)[0], np.uint8([255]), strict=True)
    assert_array_equal(ndops.execute(total)[0], np.uint8(44), strict=True)


@pytest.mark.parametrize(
    ("name", "inputs", "by_name", "by_slot"),
    [
        ("subtract", [np.uint8([1]), np.int64([2])], np.int64([-1]), np.uint8([255])),
        ("reduce_sum", [np.uint8([200, 100])], np.uint64(300), np.uint8(44)),
        ("reduce_mean", [np.int32([2**24 + 1])], np.float64(2**24 + 1), np.float32(2**24)),
    ],
)
def test_names_follow_numpy_and_slots_follow_nd4j(linked, name, inputs, by_name, by_slot):
    for package in (ndops, linked):
        assert_array_equal(getattr(package.math, name)(*inputs), by_name, strict=True)
        built = package.DynamicCustomOp.builder(name).add_inputs(*inputs).build()
        assert_array_equal(ndops.execute(built)[0], by_slot, strict=True)
        graph = Graph()
        variables = [graph.constant(f"input_{at}", array) for at, array in enumerate(inputs)]
        built = package.DynamicCustomOp.builder(name).add_inputs(*variables).build()
        assert_array_equal(built.output_variable().eval(), by_slot, strict=True)
