import numpy as np

from ndops import math, ops
from tests.support.draws import Draws


def samples():
    for cls in (ops.Sign, ops.Floor):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3) * 3)
        yield cls(draw.distinct(4, dtype=np.float32))
        yield cls(draw.integers(-3, 3, 5))


def test_sign_and_floor():
    assert math.sign([-2.0, 0.0, 3.0, np.nan]).tolist() == [-1, 0, 1, 0]
    assert math.floor([-0.5, 2.0, 2.9]).tolist() == [-1, 2, 2]
