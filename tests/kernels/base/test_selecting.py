import numpy as np
import pytest

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("select")
    yield ops.Select(draw.booleans(2, 3), *draw.normal(2, 2, 3))
    yield ops.Select([True, False, True], *draw.normal(2, 3, 3, dtype=np.float32))
    yield ops.Select(draw.booleans(4), *draw.integers(0, 9, 2, 4))
    yield ops.Select([False, True], *draw.normal(2, 2, 3))
    yield ops.Select([True, False, False], draw.normal(3, 3), draw.normal())
    draw = Draws("Where")
    yield ops.Argwhere(draw.booleans(2, 3, 2))
    yield ops.Argwhere(np.float32([0, 1.5, 0, -2]))
    yield ops.Argwhere(draw.booleans(2, 3), *draw.normal(2, 2, 3))
    yield ops.Argwhere([False, True], *draw.integers(0, 9, 2, 2, 3))


def test_select_broadcasts_or_picks_rows():
    x = np.array([[1, 2], [3, 4]])
    assert base.select([True, False], x, 0).tolist() == [[1, 0], [3, 0]]
    assert base.select([True, False], x, -x).tolist() == [[1, 2], [-3, -4]]


def test_argwhere_lists_coordinates_in_c_order():
    condition = Draws("argwhere").booleans(3, 2, 4)
    expected = [list(at) for at in np.ndindex(condition.shape) if condition[at]]
    assert base.argwhere(np.asfortranarray(condition)).tolist() == expected
    assert base.argwhere(np.zeros((2, 3))).shape == (0, 2)
    with pytest.raises(OpError, match="together"):
        base.argwhere([True], [1])
