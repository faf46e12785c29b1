import numpy as np

from ndops import base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("select")
    yield ops.Where(draw.booleans(2, 3), *draw.normal(2, 2, 3))
    yield ops.Where([True, False, True], *draw.normal(2, 3, 3, dtype=np.float32))
    yield ops.Where(draw.booleans(4), *draw.integers(0, 9, 2, 4))
    yield ops.Where([False, True], *draw.normal(2, 2, 3))
    yield ops.Where([True, False, False], draw.normal(3, 3), draw.normal())


def test_where_broadcasts_or_picks_rows():
    x = np.array([[1, 2], [3, 4]])
    assert base.where([True, False], x, 0).tolist() == [[1, 0], [3, 0]]
    assert base.where([True, False], x, -x).tolist() == [[1, 2], [-3, -4]]
