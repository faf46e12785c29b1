import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("scatter_add")
    yield ops.ScatterAdd(draw.normal(4, 2), np.int32([1, 3, 1]), draw.normal(3, 2))
    yield ops.ScatterAdd(
        draw.normal(3, dtype=np.float32), np.int64([[0, 0]]), draw.normal(1, 2, dtype=np.float32)
    )
    yield ops.ScatterAdd(draw.integers(0, 9, 3, 2), np.int32(2), draw.integers(0, 9, 2))


@pytest.mark.parametrize(("rows", "count", "width"), [(5, 9, 3), (4, 0, 2), (50, 3000, 40)])
def test_scatter_add_matches_a_loop(rows, count, width):
    draw = Draws("scatter")
    x, indices, updates = (
        draw.normal(rows, width),
        draw.integers(0, rows, count),
        draw.normal(count, width),
    )
    expected = x.copy()
    for index, update in zip(indices, updates, strict=True):
        expected[index] += update
    assert_allclose(base.scatter_add(x, indices, updates), expected)


@pytest.mark.parametrize(
    ("indices", "updates", "words"), [([3], [1], "holds 3"), ([0], [1, 2], "updates must")]
)
def test_bad_calls(indices, updates, words):
    with pytest.raises(OpError, match=words):
        base.scatter_add([1, 2, 3], indices, updates)
