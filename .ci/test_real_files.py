"""Checks on files that ND4J wrote, which lie outside the project."""

import json
from pathlib import Path

import numpy as np
import pytest

import ndops
from tests.oracle.calls import array_from

FOLDER = Path(__file__).parents[2] / "shared/samediff"
RUNS = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.filterwarnings("ignore:node .* Java")
def test_a_file_runs_before_and_after_a_save(name, tmp_path):
    loaded = ndops.Graph.load(FOLDER / "files" / name)
    loaded.save(tmp_path / name)
    again = ndops.Graph.load(tmp_path / name)
    assert sorted(again.summary().splitlines()) == sorted(loaded.summary().splitlines())
    for graph in (loaded, again):
        for run in RUNS[name]:
            feeds = {key: array_from(each) for key, each in run["feeds"].items()}
            for key, result in graph.run(feeds, run["outputs"]).items():
                wanted = run["outputs"][key]
                np.testing.assert_allclose(
                    result, array_from(wanted), wanted["eps"], wanted["eps"], strict=True
                )
