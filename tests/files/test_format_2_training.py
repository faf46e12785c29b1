"""A PolySchedule or an AdaMax that was stored in format 2, or that Java wrote, works as ND4J's."""

import json
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from ndops import Graph, optimizers
from ndops_runtime.formats.samediff.training_json import JavaConfig, read_optimizer

STORED = Path(__file__).parent / "format_2/training"
ADAMAX = STORED.with_name("adamax")
RESULTS = json.loads((STORED / "results.json").read_text())


def opened(path):
    return Graph.load(path) if path.suffix == ".fb" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("file", ["poly.fb", "poly.pickle", "ramp.fb", "ramp.pickle"])
def test_a_stored_graph_trains_on_as_it_would_have(tmp_path, file):
    path = STORED / file
    graph = opened(path)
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


@pytest.mark.parametrize("file", ["default.fb", "default.pickle", "given.fb", "given.pickle"])
def test_a_stored_adamax_has_no_epsilon(tmp_path, file):
    path = ADAMAX / file
    opened(path).save(tmp_path / "again.fb", java="strict")
    graph = Graph.load(tmp_path / "again.fb")
    graph.fit([{}], epochs=2)
    graph.fit([{}], optimizer=optimizers.AdaMax(0.1), epochs=6)  # which equals the stored one
    expected = json.loads((ADAMAX / "results.json").read_text())[path.stem]
    assert_allclose(graph["w"].value, expected, rtol=1e-12)


def test_a_new_adamax_keeps_its_epsilon_and_java_is_said_not_to_add_it(tmp_path):
    graph, optimizer = Graph(), optimizers.AdaMax(1, epsilon=1)
    graph.fit([{}], loss=graph.variable("w", 0.0) * 3, optimizer=optimizer)
    graph = pickle.loads(pickle.dumps(graph))
    with pytest.warns(UserWarning, match="does not add epsilon"):
        graph.save(tmp_path / "graph.fb")
    graph = Graph.load(tmp_path / "graph.fb")
    graph.fit([{}])
    assert graph["w"].value == pytest.approx(-2 * 3 / (3 + 1))
    assert read_optimizer(JavaConfig(optimizer).fields) == optimizers.AdaMax(1)
