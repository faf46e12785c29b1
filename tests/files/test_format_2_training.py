"""A PolySchedule that was stored in format 2, or that Java wrote, has ND4J's formula."""

import json
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from ndops import Graph, optimizers
from ndops_runtime.formats.samediff.training_json import JavaConfig, read_optimizer

STORED = Path(__file__).parent / "format_2/training"
RESULTS = json.loads((STORED / "results.json").read_text())


@pytest.mark.parametrize("file", ["poly.fb", "poly.pickle", "ramp.fb", "ramp.pickle"])
def test_a_stored_graph_trains_on_as_it_would_have(tmp_path, file):
    path = STORED / file
    graph = Graph.load(path) if path.suffix == ".fb" else pickle.loads(path.read_bytes())
    graph.fit([{}], epochs=2)
    graph.copy().save(tmp_path / "again.fb", java="ignore")
    graph = Graph.load(tmp_path / "again.fb")
    graph.fit([{}], epochs=6)
    assert_allclose(graph["w"].value, RESULTS[path.stem], rtol=1e-12)


def test_a_pickled_schedule_keeps_its_values():
    schedule = pickle.loads((STORED / "schedule.pickle").read_bytes())
    assert list(map(schedule, range(10))) == RESULTS["schedule"]


@pytest.mark.parametrize(("rises", "in_java"), [(True, "PolySchedule"), (False, "MapSchedule")])
def test_java_gets_the_same_values(rises, in_java):
    schedule = optimizers.PolySchedule(0.01, 2, 8, rises=rises)
    config = JavaConfig(optimizers.SGD(schedule))
    assert config.fields["updater"]["learningRateSchedule"]["@class"].endswith(in_java)
    read = read_optimizer(json.loads(json.dumps(config.fields))).learning_rate
    assert [read(step) for step in range(10)] == [schedule(step) for step in range(10)]
    assert not config.troubles
