import numpy as np
from numpy.testing import assert_allclose

from ndops import grad, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("add_bp")
    yield ops.AddBp(draw.normal(2, 1, 3), draw.normal(4, 1), draw.normal(2, 4, 3))
    yield ops.AddBp(*draw.normal(3, 2, 2, dtype=np.float32))
    yield ops.AddBp(draw.normal(3), draw.normal(), draw.normal(3))


def test_add_bp_sums_over_broadcast_axes():
    incoming = Draws("incoming").normal(2, 4, 3)
    of_x, of_y = grad.add_bp(np.zeros((2, 1, 3)), np.zeros((4, 1)), incoming)
    assert_allclose(of_x, incoming.sum(1, keepdims=True))
    assert_allclose(of_y, incoming.sum((0, 2))[:, None])
