import dataclasses
import pickle

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import GraphError, updaters
from ndops.optimizers import AdaBelief, AdaDelta, AdaGrad, Adam, AdaMax, AMSGrad, Nadam, RMSProp
from tests.support.draws import Draws
from tests.support.regression import BATCHES, regression

TUNED = [
    AdaBelief(0.1),
    AdaDelta(epsilon=1e-3),
    AdaGrad(0.5),
    AdaMax(0.1),
    AMSGrad(0.1),
    Nadam(0.02),
    RMSProp(0.02),
]


@pytest.mark.parametrize("optimizer", TUNED, ids=repr)
def test_each_optimizer_finds_the_line(optimizer):
    graph = regression()
    graph.fit(BATCHES, loss="loss", optimizer=optimizer, epochs=60)
    assert_allclose([*graph["w"].value, graph["b"].value], [2, -1, 0.5], atol=0.03)


@pytest.mark.parametrize("optimizer", TUNED, ids=repr)
def test_the_state_survives_a_pickle(optimizer):
    whole, half = regression(), regression()
    whole.fit(BATCHES, loss="loss", optimizer=optimizer, epochs=2)
    half.fit(BATCHES, loss="loss", optimizer=optimizer)
    resumed = pickle.loads(pickle.dumps(half))
    resumed.fit(BATCHES)
    assert_array_equal(resumed["w"].value, whole["w"].value)


@pytest.mark.parametrize(
    ("optimizer", "updater", "keys", "start"),
    [
        (AdaBelief(), updaters.adabelief, ["S", "M"], 0),
        (AdaDelta(), updaters.adadelta, ["msg", "msdx"], 0),
        (AdaGrad(), updaters.adagrad, ["grad"], 1e-6),
        (AdaMax(), updaters.adamax, ["V", "M"], 0),
        (AMSGrad(), updaters.amsgrad, ["V", "M", "V_HAT"], 0),
        (Nadam(), updaters.nadam, ["V", "M"], 0),
        (RMSProp(), updaters.rmsprop, ["G"], 1e-8),
    ],
)
def test_states_have_nd4js_keys_and_defaults_are_the_updaters(optimizer, updater, keys, start):
    gradient, *states = Draws("states").positive(1 + len(keys), 3)
    initial = optimizer.initial_state(gradient)
    assert {key: kept.tolist() for key, kept in initial.items()} == {
        key: [start] * 3 for key in keys
    }
    update, state = optimizer.step(gradient, dict(zip(keys, states, strict=True)), 0)
    assert sorted(state) == sorted(optimizer.state_names)
    expected = updater(gradient, *states)
    assert_array_equal([update, *(state[key] for key in keys)], expected)
    own = (field.name for field in dataclasses.fields(optimizer) if not field.kw_only)
    settings = {name: getattr(optimizer, name) for name in own}
    assert_array_equal(updater(gradient, *states, **settings), expected)


@dataclasses.dataclass(frozen=True, slots=True)
class WithSlots(Adam):
    learning_rate: float = 0.1


class WithProperty(Adam):
    def __init__(self):
        pass

    @property
    def learning_rate(self):
        return 0.1


@dataclasses.dataclass(frozen=True)
class WithOwnField(Adam):
    """`m` is also a parameter of the op."""

    learning_rate: float = 0.1
    m: int = 3


@pytest.mark.parametrize("cls", [WithSlots, WithProperty, WithOwnField])
def test_a_subclass_may_hold_its_settings_in_any_way(cls):
    plain, derived = regression(), regression()
    plain.fit(BATCHES, loss="loss", optimizer=Adam(0.1))
    derived.fit(BATCHES, loss="loss", optimizer=cls())
    assert_array_equal(derived["w"].value, plain["w"].value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batches": None}, "batches must be a list"),
        ({"batches": BATCHES[0]}, "batches must be a list"),
        ({"validation": []}, "validation is empty"),
        ({"epochs": 0}, "epochs must be"),
        ({"clip_norm": 0}, "clip_norm must be"),
        ({"callbacks": print}, "callbacks must be"),
    ],
)
def test_fit_checks_its_arguments_before_it_builds_gradients(arguments, message):
    graph = regression()
    graph["w"].trainable = graph["b"].trainable = False  # which only the gradients would show
    with pytest.raises(GraphError, match=message):
        graph.fit(**{"batches": BATCHES} | arguments, loss="loss", optimizer=Adam())
