import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import updaters

STATE_COUNTS = {
    "nesterovs": 1,
    "adagrad": 1,
    "rmsprop": 1,
    "adadelta": 2,
    "adam": 2,
    "adamax": 2,
    "adabelief": 2,
    "nadam": 2,
    "amsgrad": 3,
}


def last_update(name, gradient, state_dtype):
    states = [np.zeros(gradient.shape, state_dtype)] * STATE_COUNTS[name]
    for _ in range(20):
        update, *states = getattr(updaters, name)(gradient, *states)
    assert update.dtype == gradient.dtype
    assert all(state.dtype == state_dtype for state in states)
    return update


@pytest.mark.parametrize("name", STATE_COUNTS)
def test_a_float32_state_stays_wide_beside_a_float16_gradient(name):
    gradient = np.float16([1e-4, -0.5, 3e4])
    expected = last_update(name, gradient.astype(float), np.float64)
    assert_allclose(last_update(name, gradient, np.float32), expected, rtol=2e-3)


def test_the_specs_tell_the_wide_state():
    op = ndops.ops.AdamUpdater(np.float16([1]), np.float32([0]), np.float16([0]))
    assert [spec.dtype for spec in op.output_specs()] == [np.float16, np.float32, np.float16]


def test_a_float16_state_that_underflows_warns():
    with pytest.warns(RuntimeWarning, match="state v underflows in float16"):
        updaters.adam(*np.float16([[1e-3], [0], [0]]))
