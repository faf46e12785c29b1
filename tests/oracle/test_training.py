"""Schedules and regularization end at the weights that real ND4J reached."""

import json

import pytest

from ndops import Graph
from tests.support.samples import assert_same_results

from .calls import array_from
from .training import BATCHES, EPOCHS, FOLDER, RESUMED, SETTINGS, config_of, trained

ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def assert_javas_weights(graph, key):
    expected = list(map(array_from, ANSWERS[key]["outputs"]))
    assert_same_results([graph[name].value for name in "wb"], expected, 1e-7)


@pytest.mark.parametrize("name", SETTINGS)
def test_training_from_the_start(name):
    assert_javas_weights(trained(name, EPOCHS), name)


@pytest.mark.parametrize("name", SETTINGS)
def test_ndops_resumes_javas_checkpoint(name):
    graph = Graph.load(FOLDER / f"{name}.fb")
    graph.fit(BATCHES, epochs=EPOCHS // 2)
    assert_javas_weights(graph, name)


@pytest.mark.parametrize("name", RESUMED)
def test_java_resumes_ndops_checkpoint(name, tmp_path):
    trained(name, EPOCHS // 2).save(file := tmp_path / "half.fb")
    assert config_of(file) == ANSWERS[f"{name} resumed"]["config"], "run make oracle"
    graph = Graph.load(file)
    graph.fit(BATCHES, epochs=EPOCHS // 2)
    assert_javas_weights(graph, f"{name} resumed")
    assert_javas_weights(trained(name, EPOCHS), f"{name} resumed")
