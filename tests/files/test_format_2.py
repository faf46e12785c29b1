"""What was stored in format 2. Never regenerate format_2: users have kept its like."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from ndops import Graph, kernel_tools, ops
from ndops_runtime.stored import former_names

STORED = Path(__file__).parent / "format_2"
RESULTS = json.loads((STORED / "results.json").read_text())
OPENERS = {
    "file": lambda: Graph.load("graph.fb"),
    "pickle": lambda: pickle.loads(Path("graph.pickle").read_bytes()),
}


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_a_stored_model_runs_and_trains_on(project, opened):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)
    project.ndops("generate", "ops.pbtxt", "-o", "second_ops")
    package, graph = project.load(name="second_ops"), opened()
    assert (type(graph["custom"].op), type(graph["lowered"].op)) == (package.ops.RmsNorm, ops.Mish)
    for feeds, expected in zip(RESULTS["feeds"], RESULTS["runs"], strict=True):
        for name, value in graph.run(feeds, expected).items():
            assert_allclose(value, expected[name], rtol=1e-12, err_msg=name)
    graph.fit(RESULTS["feeds"])
    for name, expected in RESULTS["after_one_more_epoch"].items():
        assert_allclose(graph[name].value, expected, rtol=1e-10, err_msg=name)


def test_a_pickle_finds_the_modules_that_have_moved():
    objects = pickle.loads((STORED / "moved_modules/objects.pickle").read_bytes())
    assert objects["tools"] == {name: getattr(kernel_tools, name) for name in objects["tools"]}
    assert objects["execute"](objects["builder"].build())[0].tolist() == [2, 2]
    assert_allclose(objects["list_gradient"].eval(), 2 * objects["variables"]["w"].value)
    assert objects["top_k"].values.tolist() == [3, 2]
    assert (objects["descriptor"].name, objects["descriptor"].contract) == ("roll", None)


# What pickles of imported graphs, loaded graphs and local classes name, beyond the stored ones.
NAMED_IN_PICKLES = {
    "core.built_in": "Absent Cond Taken While",
    "core.list_ops": "Cleared Empty Get Joined Pieces Put Shifted Sum",
    "core.registry": "OpTable _defined_class",
    "formats.samediff.kept": "KeptOp",
    "formats.samediff.tensor_arrays": "Concatenated Length",
    "testing.battery": "check_op",
    "testing.gradients": "check_gradient",
    "training.callbacks": "Checkpoint EarlyStopping",
    "training.fitting": "History",
}


@pytest.mark.parametrize("module", NAMED_IN_PICKLES)
def test_what_a_pickle_names_is_still_found(module):
    for name in NAMED_IN_PICKLES[module].split():
        found = pickle.loads(f"cndops_runtime.{module}\n{name}\n.".encode())
        assert found.__name__ == {"_defined_class": "restore_class"}.get(name, name)
        assert getattr(former_names, name) is found  # so it is found after any move, too
