import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, math, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("argmax")
    yield ops.Argmax(draw.distinct(2, 3), -1)
    yield ops.Argmax(draw.distinct(2, 3, 2, dtype=np.float32), (0, 2), keepdims=True)
    yield ops.Argmax(draw.integers(0, 99, 5), dtype=np.int32)


def test_argmax_is_numpys_and_merges_several_axes():
    x = Draws("searched").integers(0, 4, 2, 3, 4)
    assert_array_equal(math.argmax(x, -2), x.argmax(1))
    assert math.argmax(x) == x.argmax()
    assert math.argmax(x, (0, 2)).tolist() == [x[:, row].argmax() for row in range(3)]


def test_argmax_refuses_an_empty_axis():
    with pytest.raises(OpError, match="empty axis"):
        math.argmax(np.zeros((2, 0)), 1)
