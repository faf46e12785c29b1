import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import grad, linalg, math, ops
from tests.support.draws import Draws

ND4J_CANNOT_RUN = {"matrix_determinant_bp": "ND4J has no such op."}
DEGENERATE = {
    "rank 2": np.arange(1.0, 10).reshape(3, 3),
    "rank 2 exactly": np.array([[3.0, 6, 1], [1, 2, 5], [0, 0, 0]]),
    "rank 1": np.outer([1.0, 2, 3], [2, -1, 4]),
    "zero": np.zeros((3, 3)),
    "identity": np.eye(3),
    "one by one": np.zeros((1, 1)),
    "underflowing": np.diag([1e-120, 2e-120, 3e-120]),
}


def samples():
    draw = Draws("det_bp")
    yield ops.DetBp(draw.normal(3, 3), 2.0)
    yield ops.DetBp(draw.normal(2, 2, 2, dtype=np.float32), draw.normal(2, dtype=np.float32))
    yield ops.DetBp(DEGENERATE["rank 2 exactly"], -1.0)


def cofactors(x):
    def minor(row, column):
        return np.linalg.det(np.delete(np.delete(x, row, 0), column, 1))

    return np.reshape([(-1) ** sum(at) * minor(*at) for at in np.ndindex(x.shape)], x.shape)


@pytest.mark.parametrize("x", DEGENERATE.values(), ids=DEGENERATE)
def test_both_derivatives_of_det_at_degenerate_matrices(x):
    graph, direction = ndops.Graph(), Draws("direction").normal(*x.shape)
    first = graph.gradient_variables(linalg.det(graph.variable("x", x)), ["x"])["x"]
    expected = cofactors(x)
    assert_allclose(graph.run({}, first)[first.name], expected, atol=1e-12 * np.abs(x).max() ** 2)
    # The cofactors are quadratic at most, so this difference is exact.
    change = (cofactors(x + direction) - cofactors(x - direction)) / 2
    second = graph.gradients({}, math.reduce_sum(first * direction), ["x"])["x"]
    assert_allclose(second, change, atol=1e-12)


def test_a_batch_may_mix_regular_singular_and_nan():
    x = np.array([[[1.0, 2], [3, 4]], [[3, 6], [1, 2]], [[np.nan, 1], [1, 1]]])
    found = grad.det_bp(x, [1, 1, 1])
    assert_allclose(found[:2], [cofactors(x[0]), cofactors(x[1])])
    assert np.isnan(found[2]).all()
