import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, nn, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("top_k")
    yield ops.TopK(draw.distinct(2, 5), 2)
    yield ops.TopK(draw.distinct(6, dtype=np.float32), 3, sorted=False)
    yield ops.TopK(np.int32([[4, 9, 1]]))


@pytest.mark.parametrize("k", [1, 3, 8])
def test_top_k_matches_a_stable_sort(k):
    rows = Draws("ranked").integers(0, 4, 5, 8, dtype=np.uint8)
    expected = [sorted(range(8), key=lambda at, row=row: -int(row[at]))[:k] for row in rows]
    values, indices = nn.top_k(rows, k)
    assert indices.tolist() == expected
    assert_array_equal(values, np.take_along_axis(rows, indices, -1))
    assert nn.top_k(rows, k, sorted=False).indices.tolist() == list(map(sorted, expected))


@pytest.mark.parametrize("k", [0, 4])
def test_k_must_fit(k):
    with pytest.raises(OpError, match="k must be from 1"):
        nn.top_k([1, 2, 3], k)
