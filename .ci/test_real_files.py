"""Checks on files that ND4J wrote, which lie outside the project."""

import json

import numpy as np
import pytest
from real_files import ANSWERS, FOLDER, RUNS, seeded_run

import ndops
from tests.oracle.calls import array_from
from tests.support.samples import assert_same_results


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


# ND4J 1.0.0-M2.1 itself cannot load or run these.
BEYOND_JAVA = [
    "RnnCsvSequenceClassification1.fb",
    "non2d_0A.fb",
    "scatter_nd_update.fb",
    "tmp-bert-input.fb",
]


@pytest.mark.parametrize("name", [name for name, runs in RUNS.items() if not runs])
def test_a_file_with_no_run_matches_real_nd4j(name):
    graph, answer = ndops.Graph.load(FOLDER / "files" / name), json.loads(ANSWERS.read_text())[name]
    results = list(graph.run(*seeded_run(graph)).values())
    assert results and all(np.isfinite(each).all() for each in results)
    assert ("error" in answer) == (name in BEYOND_JAVA)
    if "outputs" in answer:
        assert_same_results(results, list(map(array_from, answer["outputs"])))
