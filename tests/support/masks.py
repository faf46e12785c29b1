"""Check that what a mask hides reaches neither a result nor a gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops

each_garbage = pytest.mark.parametrize("garbage", [np.nan, np.inf, -np.inf, 1e300])


def _results_and_gradients(function, inputs):
    graph = ndops.Graph(seed=0)
    variables = [graph.variable(f"input {at}", array) for at, array in enumerate(inputs)]
    outputs = function(*variables)
    gradients = graph.gradient_variables([output * output for output in outputs], variables)
    with np.errstate(invalid="ignore", over="ignore"):
        return graph.run({}, [*outputs, *gradients.values()]).values()


def assert_hidden_values_do_not_matter(function, inputs, hidden, garbage):
    """`hidden` maps the position of an input to where `garbage` is put in it."""
    spoilt = [np.where(hidden.get(at, False), garbage, array) for at, array in enumerate(inputs)]
    function(*spoilt)  # which must not warn
    clean = _results_and_gradients(function, inputs)
    for found, expected in zip(_results_and_gradients(function, spoilt), clean, strict=True):
        assert_allclose(found, expected, atol=1e-12, equal_nan=False)
