"""Files that went between ndops and real ND4J, and what Java computed from them."""

import json

import numpy as np
import pytest

import ndops
from ndops_runtime.formats.samediff.tables import read_graph
from tests.support.samples import assert_same_results

from . import models
from .calls import array_from


def recorded(name):
    return json.loads((models.FOLDER / name).read_text())


@pytest.mark.parametrize("model", models.INPUT_SHAPES)
@pytest.mark.parametrize("author", ["ndops", "java"])
def test_outputs_and_gradients_are_javas(author, model, tmp_path):
    expected = list(map(array_from, recorded("answers.json")[f"{author}_{model}.fb"]["outputs"]))
    loaded = ndops.Graph.load(models.FOLDER / f"{author}_{model}.fb")
    loaded.save(tmp_path / "again.fb")
    for graph in (loaded, loaded.copy(), ndops.Graph.load(tmp_path / "again.fb")):
        feeds, weights = models.feeds_of(model), models.gradients_of(model)
        results = graph.run(feeds, "y") | (graph.gradients(feeds, wrt=weights) if weights else {})
        assert_same_results(list(results.values()), expected)


@pytest.mark.parametrize("model", models.INPUT_SHAPES)
def test_ndops_still_writes_the_nodes_that_java_read(model, tmp_path):
    models.build(model).save(tmp_path / "now.fb")
    now, then = (
        read_graph(file.read_bytes())
        for file in (tmp_path / "now.fb", models.FOLDER / f"ndops_{model}.fb")
    )
    np.testing.assert_equal(now["nodes"], then["nodes"], "run make oracle")
