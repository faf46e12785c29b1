import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import Graph, GraphError
from ndops.optimizers import SGD, Adam, Momentum
from tests.support.regression import BATCHES, regression
from tests.support.schemas import ROOT


@pytest.mark.parametrize("optimizer", [SGD(0.1), Momentum(0.02), Adam(learning_rate=0.1)], ids=repr)
def test_each_optimizer_finds_the_line(optimizer, capsys):
    graph = regression()
    history = graph.fit(BATCHES, loss="loss", optimizer=optimizer, epochs=60)
    assert (len(history), len(history.batch_losses)) == (60, 240)
    assert history[0] == pytest.approx(np.mean(history.batch_losses[:4]))
    assert_allclose([*graph["w"].value, graph["b"].value], [2, -1, 0.5], atol=1e-3)
    assert capsys.readouterr() == ("", "")


def test_training_resumes_in_a_copy_as_if_it_never_stopped():
    whole, half = regression(), regression()
    whole.fit(BATCHES, loss="loss", optimizer=Adam(0.1), epochs=4)
    half.fit(BATCHES, loss="loss", optimizer=Adam(0.1), epochs=2)
    resumed = pickle.loads(pickle.dumps(half))
    resumed.fit(BATCHES, epochs=2)
    assert_array_equal(resumed["w"].value, whole["w"].value)


def test_a_terminal_gets_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    regression().fit(BATCHES, loss="loss", optimizer=SGD(), epochs=2)
    assert f"epoch 2/2 [{'#' * 30}] loss" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"batches": iter(BATCHES), "epochs": 2}, "only once"),
        ({"batches": BATCHES[0]}, "list of feed dicts"),
        ({"batches": []}, "empty"),
        ({"batches": [{"x": [[np.nan, 1]], "y": [1]}]}, "loss is nan at batch 1"),
        ({"optimizer": "adam"}, "needs an optimizer"),
        ({"loss": None}, "name a loss"),
        ({"loss": "x"}, "nothing to train"),
    ],
)
def test_a_bad_request_trains_nothing(changes, words):
    graph = regression()
    with pytest.raises(GraphError, match=words):
        graph.fit(**{"batches": BATCHES, "loss": "loss", "optimizer": SGD(), **changes})
    assert not graph["w"].value.any()


def test_weights_copy_by_name_or_not_at_all():
    source, target = Graph(), regression()
    source.variable("b", 3.0)
    source.variable("w", [1.0, 2.0])
    target.copy_weights_from(source)
    assert (target["w"].value.tolist(), target["b"].value.dtype) == ([1, 2], np.float32)

    other = Graph()
    other.variable("b", 9.0)
    other.variable("w", [1.0])
    target.variable("extra", 0.0)
    with pytest.raises(
        GraphError, match=r"(?s)'w': expected shape.*'extra': the other graph has no"
    ):
        target.copy_weights_from(other)
    assert target["b"].value == 3


def test_the_digits_example_reaches_95_percent(project):
    printed = project.python(ROOT / "examples/digits_cnn.py").stdout
    assert float(printed.rpartition(":")[2]) >= 0.95
