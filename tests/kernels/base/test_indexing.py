import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("gather")
    yield ops.Gather(draw.normal(4, 3), np.int32([[0, 2], [2, 2]]))
    yield ops.Gather(draw.normal(2, 3, 4, dtype=np.float32), np.int64([3, 0, 3]), axis=-1)
    yield ops.Gather(draw.integers(0, 9, 2, 3), np.int32(1), axis=1)
    draw = Draws("strided_slice")
    yield ops.StridedSlice(draw.normal(4, 5), (1, 0), (3, 5), (1, 2))
    yield ops.StridedSlice(
        draw.normal(3, 4, dtype=np.float32), (1, 0), (2, 0), shrink_axis_mask=1, end_mask=2
    )
    yield ops.StridedSlice(
        draw.integers(0, 9, 2, 3), (0, 0, 1), (0, 0, 3), ellipsis_mask=2, new_axis_mask=1
    )
    draw = Draws("slice")
    yield ops.Slice(draw.normal(3, 4), (1, 0), (2, 3))
    yield ops.Slice(draw.normal(2, 3, 2, dtype=np.float32), (0, 1, 1), (-1, -1, 1))
    yield ops.Slice(draw.integers(0, 9, 5), 2, 2)
    draw = Draws("gather_nd")
    yield ops.GatherNd(draw.normal(3, 4), np.int32([[0, 1], [2, 3], [0, 1]]))
    yield ops.GatherNd(draw.normal(2, 3, 2, dtype=np.float32), np.int64([[[1]], [[0]]]))
    yield ops.GatherNd(draw.integers(0, 9, 2, 3), np.int32([1, 2]))


X = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("indices", [1, [1, 0, 1], [[0], [1]], []])
def test_gather_is_take(indices, axis):
    assert_array_equal(
        base.gather(X, indices, axis), np.take(X, np.array(indices, int), axis), strict=True
    )


@pytest.mark.parametrize(
    ("indices", "words"), [([2], "holds 2"), ([-1], "holds -1"), ([0.5], "whole")]
)
def test_gather_always_checks_its_indices(indices, words):
    with pytest.raises(OpError, match=f"gather.*indices.*{words}"):
        base.gather(X, indices)


@pytest.mark.parametrize(
    ("entries", "masks", "expected"),
    [
        (([0, -2], [1, 9]), {}, X[0:1, -2:9]),
        (([0], [0], [-1]), {"begin_mask": 1, "end_mask": 1}, X[::-1]),
        (([0, -1], [0, 0]), {"ellipsis_mask": 1, "shrink_axis_mask": 2}, X[..., -1]),
        (([0, 1], [0, 2]), {"new_axis_mask": 1}, X[None, 1:2]),
        (([1, 2, 3], [0, 0, 0]), {"shrink_axis_mask": 7}, X[1, 2, 3]),
    ],
)
def test_strided_slice_is_a_subscript(entries, masks, expected):
    assert_array_equal(base.strided_slice(X, *entries, **masks), expected, strict=True)


@pytest.mark.parametrize(
    ("entries", "words"), [(([0], [1], [0]), "stride"), (([0, 0], [1]), "same length")]
)
def test_bad_slices(entries, words):
    with pytest.raises(OpError, match=words):
        base.strided_slice(X, *entries)


def test_slice_is_numpys():
    x = np.arange(24).reshape(2, 3, 4)
    assert_array_equal(base.slice(x, (1, 0, 2), (1, 2, -1)), x[1:, :2, 2:], strict=True)
    assert base.slice(x, (2, 0, 0), (-1, 0, 4)).shape == (0, 0, 4)
    assert base.slice(5, (), ()) == 5


@pytest.mark.parametrize("depth", range(4))
def test_gather_nd_matches_a_loop(depth):
    x, indices = np.arange(24).reshape(2, 3, 4), Draws("nd").integers(0, 2, 5, depth)
    assert_array_equal(base.gather_nd(x, indices), [x[tuple(index)] for index in indices])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.slice([1, 2], 1, 2), "do not fit"),
        (lambda: base.slice([1, 2], -1, 1), "do not fit"),
        (lambda: base.slice([[1]], 0, 1), "each of 2 axes"),
        (lambda: base.gather_nd([[1, 2]], [1, 0]), "holds 1"),
        (lambda: base.gather_nd([1], [0, 0]), "2 coordinates"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
