import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, ops, updaters
from tests.support.draws import Draws


def samples():
    draw = Draws("updaters")
    for shape, dtype, rate in [
        ((2, 3), np.float64, 0.1),
        ((4,), np.float32, 0.5),
        ((1, 2, 2), np.float64, 0.01),
    ]:
        gradient, state = draw.normal(*shape, dtype=dtype), draw.positive(*shape, dtype=dtype)
        yield ops.SgdUpdater(gradient, rate)
        yield ops.ApplySgd(state, gradient, rate)
        yield ops.NesterovsUpdater(gradient, state, rate, 1 - rate)
        yield ops.AdamUpdater(gradient, state, -state, rate, 0.8, 0.9, 1e-3, iteration=len(shape))


def test_sgd_and_nesterovs_follow_the_look_ahead_form():
    assert updaters.sgd([2.0], 0.25).tolist() == [0.5]
    update, velocity = updaters.nesterovs([2.0], [1.0], 0.1, 0.9)
    assert_allclose([velocity, update], [[0.7], [0.9 * 1.0 - 1.9 * 0.7]])


def test_adam_matches_the_bias_corrected_form():
    gradients = Draws("adam").normal(5, 3)
    v = m = np.zeros(3)
    for step, gradient in enumerate(gradients):
        update, v, m = updaters.adam(gradient, v, m, 0.1, epsilon=0, iteration=step)
        ages = np.arange(step, -1, -1)
        mean = np.average(gradients[: step + 1], 0, 0.9**ages)
        square = np.average(gradients[: step + 1] ** 2, 0, 0.999**ages)
        assert_allclose(update, 0.1 * mean / np.sqrt(square))


def test_a_state_must_have_the_gradients_shape():
    with pytest.raises(OpError, match="velocity must have shape"):
        updaters.nesterovs([1.0, 2.0], [0.0])


def test_apply_sgd_subtracts_the_step_and_does_not_broadcast():
    assert updaters.apply_sgd([1.0, 3.0], [2.0, -4.0], 0.25).tolist() == [0.5, 4]
    with pytest.raises(OpError, match="gradient must have shape"):
        updaters.apply_sgd([1.0, 2.0], [0.0], 0.1)


@pytest.mark.parametrize("decay", [{"beta1": 1.0}, {"beta1": 1.5}, {"beta2": -0.1}])
def test_adam_refuses_a_decay_that_makes_no_average(decay):
    with pytest.raises(OpError, match="at least 0 and below 1"):
        updaters.adam([1.0], [0.0], [0.0], **decay)
