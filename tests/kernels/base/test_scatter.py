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
    for op in (
        ops.ScatterSub,
        ops.ScatterMul,
        ops.ScatterDiv,
        ops.ScatterMax,
        ops.ScatterMin,
        ops.ScatterUpd,
    ):
        draw = Draws(op.op_name)
        yield op(draw.normal(4, 2), np.int32([1, 3, 1]), draw.positive(3, 2))
        yield op(
            draw.normal(3, dtype=np.float32),
            np.int64([[0, 0]]),
            draw.positive(1, 2, dtype=np.float32),
        )
        yield op(draw.integers(-20, 20, 3, 2), np.int32([2, 0]), draw.integers(1, 5, 2, 2))
    yield ops.ScatterMul(
        np.array([2.0, 3.0]), np.int32([0, 0, 1, 1]), np.array([0.0, 4.0, 0.0, 0.0])
    )
    for op in (ops.ScatterNdAdd, ops.ScatterNdSub, ops.ScatterNdUpdate):
        draw = Draws(op.op_name)
        yield op(draw.normal(3, 4), np.int32([[0, 1], [2, 3], [0, 1]]), draw.normal(3))
        yield op(
            draw.normal(3, 2, dtype=np.float32),
            np.int64([[2], [0]]),
            draw.normal(2, 2, dtype=np.float32),
        )
        yield op(draw.integers(0, 9, 2, 2, 2), np.int32([[[1, 0]]]), draw.integers(0, 9, 1, 1, 2))
    draw = Draws("scatter_nd")
    yield ops.ScatterNd(np.int32([[0, 1], [2, 3], [0, 1]]), draw.normal(3), (3, 4))
    yield ops.ScatterNd(np.int64([[2], [0]]), draw.normal(2, 2, dtype=np.float32), (3, 2))
    yield ops.ScatterNd(np.int32([[4], [1]]), draw.integers(0, 9, 2), (5,))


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


def looped(combine, x, places, updates):
    result = x.copy()
    for place, update in zip(places, updates, strict=True):
        result[place] = combine(result[place], update)
    return result


@pytest.mark.parametrize("dtype", [np.float64, np.int32])
@pytest.mark.parametrize("count", [0, 9])
@pytest.mark.parametrize(
    ("function", "combine"),
    [
        (base.scatter_sub, np.subtract),
        (base.scatter_mul, np.multiply),
        (base.scatter_div, np.divide),
        (base.scatter_max, np.maximum),
        (base.scatter_min, np.minimum),
        (base.scatter_upd, lambda old, new: new),
    ],
)
def test_rows_match_a_loop(function, combine, count, dtype):
    draw = Draws("rows")
    x, indices = draw.integers(-500, 500, 4, 3, dtype=dtype), draw.integers(0, 4, count)
    updates = draw.integers(1, 5, count, 3, dtype=dtype) * np.array([1, -1, 1], dtype)
    assert_allclose(
        function(x, indices, updates), looped(combine, x, indices, updates), strict=True
    )


@pytest.mark.parametrize("depth", range(4))
def test_coordinates_match_a_loop(depth):
    draw = Draws("coordinates")
    x, indices = draw.normal(2, 3, 4), draw.integers(0, 2, 6, depth)
    places, updates = list(map(tuple, indices)), draw.normal(6, *x.shape[depth:])
    for function, combine in [
        (base.scatter_nd_add, np.add),
        (base.scatter_nd_sub, np.subtract),
        (base.scatter_nd_update, lambda old, new: new),
    ]:
        assert_allclose(function(x, indices, updates), looped(combine, x, places, updates))
    assert_allclose(
        base.scatter_nd(indices, updates, x.shape), looped(np.add, 0 * x, places, updates)
    )


def test_a_nan_wins_in_silence():
    assert np.isnan(base.scatter_max([1.0], [0, 0], [np.nan, 2.0])).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.scatter_upd([1, 2], [-1], [0]), "holds -1"),
        (lambda: base.scatter_nd([[0, 2]], [1], (3, 2)), "holds 2"),
        (lambda: base.scatter_nd_add([1, 2], [[0]], [1, 2]), "updates must"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(OpError, match=words):
        call()


@pytest.mark.parametrize(
    ("function", "combine"), [(base.scatter_add, np.add), (base.scatter_sub, np.subtract)]
)
def test_very_many_updates(function, combine):
    rng = np.random.default_rng(0)
    x, indices = rng.normal(size=(50, 2, 4)), rng.integers(1, 50, (200, 200))
    updates = rng.normal(size=(200, 200, 2, 4))
    x[0], updates[0, 0, 0] = -0.0, np.inf
    expected = x.copy()
    combine.at(expected, indices, updates)
    result = function(x, indices, updates)
    assert_allclose(result, expected, atol=1e-10, strict=True)
    assert np.signbit(result[0]).all()
