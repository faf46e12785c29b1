"""A `_bp` op takes its shapes from the op that its `gradientOf` names."""

import numpy as np
import pytest

import ndops
from ndops import grad


def test_a_gradient_has_its_inputs_shape_and_the_incoming_dtype():
    graph = ndops.Graph()
    x = graph.placeholder("x", (None, 2), "int32")
    found = grad.tile_bp(x, (1, 3), graph.placeholder("incoming", None, "float32"))
    assert (found.shape, found.dtype) == ((None, 2), np.float32)


def test_an_incoming_gradient_of_another_shape_is_refused_on_arrays():
    with pytest.raises(ndops.OpError, match=r"grad_output must have shape \(2, 6\), not \(6, 2\)"):
        grad.tile_bp(np.ones((2, 2)), (1, 3), np.ones((6, 2)))


def test_it_is_refused_in_the_run_if_sizes_were_free():
    graph = ndops.Graph()
    x, incoming = (graph.placeholder(name, (None, None), "float64") for name in ("x", "incoming"))
    found = grad.tile_bp(x, (1, 3), incoming)
    with pytest.raises(ndops.OpError, match=r"grad_output must have shape \(2, 6\)"):
        graph.run({"x": np.ones((2, 2)), "incoming": np.ones((6, 2))}, found)
