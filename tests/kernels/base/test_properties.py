import numpy as np
import pytest

from ndops import base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("size")
    yield ops.Size(draw.normal(2, 3))
    yield ops.Size(draw.integers(0, 9))
    yield ops.Size(draw.normal(2, 0, dtype=np.float32))


@pytest.mark.parametrize(("shape", "size"), [((), 1), ((2, 0), 0), ((2, 3, 4), 24)])
def test_size(shape, size):
    assert base.size(np.zeros(shape)) == size
