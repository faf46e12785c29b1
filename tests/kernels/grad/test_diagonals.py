import numpy as np

from ndops import grad, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {"triu_bp": "ND4J gives no gradient to an element that is zero. ndops does."}


def samples():
    draw = Draws("triu_bp")
    yield ops.TriuBp(*draw.normal(2, 3, 3))
    yield ops.TriuBp(*draw.normal(2, 2, 3, 2, dtype=np.float32), k=-1)
    yield ops.TriuBp(*draw.normal(2, 2, 4), k=1)
    yield differs(ops.TriuBp(np.zeros((2, 2)), draw.normal(2, 2)))


def test_the_gradient_does_not_depend_on_the_values():
    assert grad.triu_bp(np.zeros((2, 3)), 2.0, k=1).tolist() == [[0, 2, 2], [0, 0, 2]]


def test_a_vector_collects_the_gradient_of_each_row():
    assert grad.triu_bp(np.zeros(3), np.ones((3, 3))).tolist() == [1, 2, 3]
