import numpy as np
import pytest

from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

MASK = np.array([[True, False, True], [False, False, True]])
HIDES_NAN = {"choose": "It tests a condition, which a NaN fails, as in ND4J."}
CHANGES_NOTHING = {
    "where_np.broadcast": "Without x and y, there is nothing to broadcast against.",
    "choose.y": "Some conditions compare with nothing, and no sample's y equals its x.",
}
DIFFERENCES = {
    "where_np": "A condition of fewer axes broadcasts. ND4J picks rows with it, as "
    "`broadcast=False` and calls by slot still do.",
}


def samples():
    draw = Draws("where_np")
    yield ops.WhereNp(MASK, *draw.normal(2, 2, 3))
    yield ops.WhereNp(MASK, draw.normal(2, 3, dtype=np.float32), np.float32(9))
    yield ops.WhereNp(MASK, draw.integers(0, 9, 2, 3), draw.integers(10, 19, 3))
    yield ops.WhereNp([False, True], *draw.normal(2, 2, 3), broadcast=False)
    yield ops.WhereNp(draw.booleans(2, 2, 3))
    yield differs(ops.WhereNp([False, True], *draw.normal(2, 2, 2)))
    draw = Draws("choose")
    yield ops.Choose(draw.distinct(2, 3), "greater", value=0.25)
    yield ops.Choose(draw.normal(6, dtype=np.float32), "less", draw.normal(6, dtype=np.float32))
    yield ops.Choose(np.array(0.25), "abs_greater", draw.distinct(5))
    yield ops.Choose(np.array([1.0, 1.000001, 1.1]), "eps_equal", value=1)


def test_where_np_lists_coordinates_by_axis():
    assert [coordinates.tolist() for coordinates in legacy.where_np(MASK)] == [[0, 0, 1], [0, 2, 2]]


def test_where_np_hands_out_values_in_turn():
    x = np.zeros((2, 3), int)
    assert legacy.where_np(MASK, x, [1, 2, 3, 4])[0].tolist() == [[1, 0, 2], [0, 0, 3]]
    assert legacy.where_np(MASK, x, 7)[0].tolist() == [[7, 0, 7], [0, 0, 7]]
    (rows,) = legacy.where_np([True, False], x, x + 1, broadcast=False)
    assert rows.tolist() == [[0, 0, 0], [1, 1, 1]]
    assert legacy.where_np([True, False], x[:, :2], x[:, :2] + 1)[0].tolist() == [[0, 1], [0, 1]]
    with pytest.raises(OpError, match="2 values for 3"):
        legacy.where_np(MASK, x, [1, 2])


def test_choose_is_a_filter():
    x, y = Draws("filter").normal(2, 9).tolist()
    chosen, total = legacy.choose(x, "less", y)
    expected = [a for a, b in zip(x, y, strict=True) if a < b]
    assert (chosen.tolist(), total) == (expected, len(expected))
    with pytest.raises(OpError, match="must be equal"):
        legacy.choose(x, "less", y[:2])
