import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("broadcast_to")
    yield ops.BroadcastTo(draw.normal(2, 1), (2, 2, 3))
    yield ops.BroadcastTo(draw.normal(1, 3, dtype=np.float32), (2, 3))
    yield ops.BroadcastTo(draw.integers(0, 9), (4,))
    draw = Draws("tile")
    yield ops.Tile(draw.normal(2, 3), (2, 1))
    yield ops.Tile(draw.normal(2, 1, 2, dtype=np.float32), (1, 3, 2))
    yield ops.Tile(draw.integers(0, 9, 3), 2)
    draw = Draws("repeat")
    yield ops.Repeat(draw.normal(2, 3), 2)
    yield ops.Repeat(draw.normal(2, 3, dtype=np.float32), (1, 3, 2), axis=-1)
    yield ops.Repeat(draw.integers(0, 9, 3), (2, 1, 1))
    draw = Draws("meshgrid")
    yield ops.Meshgrid([draw.normal(3), draw.normal(2)])
    yield ops.Meshgrid([draw.normal(size, dtype=np.float32) for size in (2, 3, 2)], indexing="ij")
    yield ops.Meshgrid([draw.integers(0, 9, 2, 2), draw.integers(0, 9)])
    yield ops.Meshgrid([draw.normal(3)])


X = np.arange(6).reshape(2, 3)


def test_broadcast_to_gives_an_array_of_its_own():
    result = base.broadcast_to(X, (2, 2, 3))
    result[0] = 0
    assert_array_equal(result, [np.zeros_like(X), X])


def test_tile_wraps_around():
    result = base.tile(X, (3, 2))
    assert result.shape == (6, 6)
    assert all(result[i, j] == X[i % 2, j % 3] for i, j in np.ndindex(6, 6))
    assert base.tile(X, (0, 1)).shape == (0, 3)


def test_repeat_keeps_copies_together():
    assert_array_equal(base.repeat(X, 2), X[[0, 0, 1, 1]])
    assert_array_equal(base.repeat(X, (2, 0, 1), axis=-1), X[:, [0, 0, 2]])


def test_meshgrid_lists_every_point():
    xs = [[1, 2], [3, 4, 5], [6, 7]]
    grids = base.meshgrid(xs, indexing="ij")
    assert list(zip(*(grid.flat for grid in grids), strict=True)) == list(itertools.product(*xs))
    assert_array_equal(base.meshgrid(xs), np.swapaxes(grids, 1, 2))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.broadcast_to(X, (3, 3)), "cannot broadcast"),
        (lambda: base.tile(X, 2), "1 values for 2 axes"),
        (lambda: base.tile(X, (1, -1)), "negative"),
        (lambda: base.repeat(X, (1, 2, 3)), "number of repeats"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
