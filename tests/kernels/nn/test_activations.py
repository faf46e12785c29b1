import numpy as np

from ndops import nn, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("relu")
    yield ops.Relu(draw.distinct(2, 3))
    yield ops.Relu(draw.distinct(6, dtype=np.float32), cutoff=0.25)
    yield ops.Relu(draw.integers(-5, 5, 4))


def test_relu_raises_values_to_the_cutoff():
    assert nn.relu([-2.0, 0.25, 3.0], cutoff=0.5).tolist() == [0.5, 0.5, 3.0]
