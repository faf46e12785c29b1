"""Graphs of format 2 keep ND4J's reading of axes, masks, lengths and linked names."""

import json
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import Graph

from .test_format_2 import OPENERS

STORED = Path(__file__).parent / "format_2" / "names"
RESULTS = json.loads((STORED / "results.json").read_text())


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_a_stored_graph_keeps_its_values_also_when_it_is_stored_again(project, opened):
    shutil.copytree(STORED, project.folder, dirs_exist_ok=True)
    project.ndops("generate", "ops.pbtxt", "-o", "named_ops")
    project.load(name="named_ops")
    graph = opened()
    with warnings.catch_warnings(action="ignore"):  # Java takes no fed axis for most of these
        graph.save("again.fb")
    for copy in (graph, Graph.load("again.fb"), pickle.loads(pickle.dumps(graph))):
        for feeds, expected in zip(RESULTS["feeds"], RESULTS["runs"], strict=True):
            for name, value in copy.run(feeds, expected).items():
                assert value.shape == np.shape(expected[name]), name
                assert_array_equal(value, expected[name], name)
