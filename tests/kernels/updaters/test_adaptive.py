"""Each updater's last step, against a closed form over the whole history of gradients."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, ops, updaters
from tests.support.draws import Draws

GRADIENTS = Draws("history").normal(6, 4) * np.linspace(3, 0.1, 6)[:, None]
AGES = np.arange(5, -1, -1)[:, None]


def samples():
    draw = Draws("adaptive")
    for shape, dtype, rate in [
        ((2, 3), np.float64, 0.1),
        ((4,), np.float32, 0.5),
        ((1, 2, 2), np.float64, 0.01),
    ]:
        gradient, m = draw.normal(2, *shape, dtype=dtype)
        v, other = draw.positive(2, *shape, dtype=dtype)
        settings = {
            "learning_rate": rate,
            "beta1": 0.8,
            "beta2": 1 - rate,
            "epsilon": 1e-2,
            "iteration": len(shape) - 1,
        }
        yield ops.AdaGradUpdater(gradient, v, rate, 1e-2)
        yield ops.RmsPropUpdater(gradient, v, rate, 1 - rate, 1e-2)
        yield ops.AdaDeltaUpdater(gradient, v, other, 1 - rate, 1e-2)
        yield ops.AdaMaxUpdater(gradient, v, m, **settings | {"epsilon": 0})
        yield ops.AdaBeliefUpdater(gradient, v, m, **settings)
        yield ops.AmsGradUpdater(gradient, v, m, other, **settings)
        yield ops.NadamUpdater(gradient, v, m, **settings)


def last_update(updater, state_count, counts=True, **settings):
    states = np.zeros((state_count, 4))
    for step, gradient in enumerate(GRADIENTS):
        update, *states = updater(
            gradient, *states, **settings, **({"iteration": step} if counts else {})
        )
    return update


def averages(values, decay):
    """The running average after each step."""
    return np.array(
        [(1 - decay) * np.sum(decay ** AGES[-count:] * values[:count], 0) for count in range(1, 7)]
    )


MEANS, SQUARES = averages(GRADIENTS, 0.9), averages(GRADIENTS**2, 0.5)
SETTINGS = {"learning_rate": 1, "beta2": 0.5, "epsilon": 0}


def test_adagrad_divides_by_the_norm_of_the_history():
    update = last_update(updaters.adagrad, 1, False, learning_rate=2, epsilon=0)
    assert_allclose(update, 2 * GRADIENTS[-1] / np.linalg.norm(GRADIENTS, axis=0))


def test_rmsprop_divides_by_the_root_mean_square():
    update = last_update(updaters.rmsprop, 1, False, learning_rate=2, decay=0.5, epsilon=0)
    assert_allclose(update, 2 * GRADIENTS[-1] / np.sqrt(SQUARES[-1]))


def test_adadelta_scales_by_its_past_updates():
    assert_allclose(updaters.adadelta([4.0], [0.0], [3.0], 0.5, 1), [[8 / 3], [8], [1.5 + 32 / 9]])


def test_adamax_divides_by_the_decayed_maximum():
    largest = np.max(0.5**AGES * np.abs(GRADIENTS), 0)
    assert_allclose(last_update(updaters.adamax, 2, **SETTINGS), MEANS[-1] / (1 - 0.9**6) / largest)
    assert updaters.adamax([0.0], [0.0], [0.0]).update.tolist() == [0]


def test_adabelief_divides_by_the_spread():
    spread = np.sqrt(averages((GRADIENTS - MEANS) ** 2, 0.5)[-1] / (1 - 0.5**6))
    assert_allclose(
        last_update(updaters.adabelief, 2, **SETTINGS), MEANS[-1] / (1 - 0.9**6) / spread
    )


def test_amsgrad_divides_by_the_largest_average():
    largest = np.sqrt(SQUARES.max(0) / (1 - 0.5**6))
    assert_allclose(
        last_update(updaters.amsgrad, 3, **SETTINGS), MEANS[-1] / (1 - 0.9**6) / largest
    )


def test_nadam_looks_one_step_ahead():
    ahead = (0.9 * MEANS[-1] + 0.1 * GRADIENTS[-1]) / (1 - 0.9**6)
    assert_allclose(last_update(updaters.nadam, 2, **SETTINGS), ahead / np.sqrt(SQUARES[-1]))


def test_bad_states_and_decays_are_refused():
    with pytest.raises(OpError, match="v_max must have shape"):
        updaters.amsgrad([1.0], [0.0], [0.0], [0.0, 0.0])
    with pytest.raises(OpError, match="below 1"):
        updaters.nadam([1.0], [0.0], [0.0], beta1=1)
