"""Graphs of format 2 keep their values, though they hold arguments that were ignored then."""

import json
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from ndops import Graph

STORED = Path(__file__).parent / "format_2" / "ignored_arguments"
OPENERS = {
    "file": lambda: Graph.load(STORED / "graph.fb"),
    "pickle": lambda: pickle.loads((STORED / "graph.pickle").read_bytes()),
}


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_the_values_stay_also_when_the_graph_is_stored_again(opened, tmp_path):
    expected = json.loads((STORED / "results.json").read_text())
    opened().save(tmp_path / "again.fb", java="ignore")
    for graph in opened(), Graph.load(tmp_path / "again.fb"):
        for name, value in graph.run({}, expected, training=True).items():
            assert_allclose(value, expected[name], rtol=1e-9, err_msg=name)
