import numpy as np

from ndops import math, ops
from tests.support.draws import Draws

HIDES_NAN = dict.fromkeys(["sign", "step"], "It tests a condition, which a NaN fails, as in ND4J.")


def samples():
    for cls in (ops.Sign, ops.Floor, ops.Ceil, ops.Round, ops.Rint):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3) * 3)
        yield cls(draw.distinct(4, dtype=np.float32))
        yield cls(draw.integers(-3, 3, 5))
    yield ops.Rint(np.float16([0.3, -1.7]))
    draw = Draws("step")
    yield ops.Step(draw.distinct(2, 3))
    yield ops.Step(draw.distinct(5, dtype=np.float32), 0.25)
    yield ops.Step(draw.integers(-3, 3, 6), -1)


def test_sign_and_floor():
    assert math.sign([-2.0, 0.0, 3.0, np.nan]).tolist() == [-1, 0, 1, 0]
    assert math.floor([-0.5, 2.0, 2.9]).tolist() == [-1, 2, 2]


def test_halves_and_their_neighbours():
    x = [-2.5, -0.5, 0.49999999999999994, 1.5, 2.5, 2.0**52 + 1, np.inf]
    assert math.round(x).tolist() == [-3, -1, 0, 2, 3, 2**52 + 1, np.inf]
    assert math.rint(x).tolist() == [-2, 0, 0, 2, 2, 2**52 + 1, np.inf]
    assert math.ceil(x).tolist() == [-2, 0, 1, 2, 3, 2**52 + 1, np.inf]


def test_large_integers_keep_every_digit():
    for function in (math.floor, math.ceil, math.round, math.rint):
        assert function([2**62 + 1]).tolist() == [2**62 + 1]


def test_step_is_zero_at_the_cutoff():
    assert math.step(np.float32([0, 0.1, 0.2]), 0.1).tolist() == [0, 0, 1]
    assert math.step(np.uint8([0, 1]), -1).tolist() == [1, 1]
