import numpy as np

from ndops import grad, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("concat_bp")
    yield ops.ConcatBp([draw.normal(2, 3), draw.normal(1, 3)], draw.normal(3, 3))
    yield ops.ConcatBp(
        [draw.normal(2, n, dtype=np.float32) for n in (1, 2)],
        draw.normal(2, 3, dtype=np.float32),
        -1,
    )
    yield ops.ConcatBp([draw.normal(n) for n in (1, 2, 1)], draw.normal(4))


def test_concat_bp_cuts_where_the_tensors_met():
    parts = grad.concat_bp([np.zeros((1, 1)), np.zeros((1, 2))], [[1.0, 2.0, 3.0]], axis=1)
    assert [part.tolist() for part in parts] == [[[1]], [[2, 3]]]
