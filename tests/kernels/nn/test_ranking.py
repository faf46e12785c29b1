import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, nn, ops
from tests.support.draws import Draws
from tests.support.samples import differs

HIDES_NAN = {
    "nth_element": "A NaN ranks above every number, as in NumPy's sort.",
}

DIFFERENCES = {
    "top_k": "Equal elements come in the order of their indices. ND4J gives them all the index of "
    "the last, and can leave a repeated value out.",
    "in_top_k": "Of equal scores the first wins. In ND4J, which one wins depends on `k`, and a "
    "repeated score can lose its place to a lower one.",
}


def samples():
    draw = Draws("top_k")
    yield ops.TopK(draw.distinct(2, 5), 2)
    yield ops.TopK(draw.distinct(6, dtype=np.float32), 3, sorted=False)
    yield ops.TopK(np.int32([[4, 9, 1]]))
    yield differs(ops.TopK(np.int32([[5, 5, 1], [5, 1, 5]]), 2))
    draw = Draws("in_top_k")
    yield ops.InTopK(draw.distinct(4, 5), np.int32([0, 4, 2, 1]), 2)
    yield ops.InTopK(draw.distinct(3, 3, dtype=np.float32), np.int64([2, 7, 0]), 1)
    yield differs(ops.InTopK(np.array([[1.0, 3, 1, 0]] * 3), np.int64([0, 1, 2]), 2))
    yield ops.InTopK(draw.distinct(6, 4), draw.integers(0, 4, 6), 3)
    draw = Draws("nth_element")
    yield ops.NthElement(draw.distinct(2, 5), 1)
    yield ops.NthElement(draw.distinct(2, 2, 3, dtype=np.float32), 0, reverse=True)
    yield ops.NthElement(draw.integers(0, 99, 6), 4)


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
    with pytest.raises(OpError, match="1 <= k <= n"):
        nn.top_k([1, 2, 3], k)


@pytest.mark.parametrize("k", [1, 3, 6])
def test_in_top_k_matches_a_stable_sort(k):
    draw = Draws("scores")
    scores, targets = draw.integers(0, 3, 30, 6), draw.integers(-1, 7, 30)
    best = np.argsort(-scores, kind="stable")[:, :k]
    assert_array_equal(nn.in_top_k(scores, targets, k), (best == targets[:, None]).any(1))


def test_a_nan_score_is_not_among_the_best():
    assert nn.in_top_k([[np.nan, 1.0]], [0], 1).tolist() == [False]


@pytest.mark.parametrize("n", [0, 2, 6])
def test_nth_element_matches_a_sort(n):
    x = Draws("unsorted").normal(2, 3, 7)
    assert_array_equal(nn.nth_element(x, n), np.sort(x)[..., n])
    assert_array_equal(nn.nth_element(x, n, reverse=True), np.sort(x)[..., -1 - n])


@pytest.mark.parametrize("n", [-1, 3])
def test_n_must_fit(n):
    with pytest.raises(OpError, match="0 <= n < width"):
        nn.nth_element([1, 2, 3], n)


def test_nth_element_of_long_rows_that_repeat():
    x = Draws("nth_element of long rows").integers(0, 4, 2, 5000)
    np.testing.assert_array_equal(nn.nth_element(x, 2500), np.sort(x)[:, 2500])
