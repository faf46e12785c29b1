import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "set_shape": "The result has the shape asked for. ND4J allocates one like the `shape` vector.",
    "create_view": "The result is the view. Run on its own, ND4J's op leaves zeros shaped like x.",
    "tear": "The pieces keep the dtype of `x`. ND4J makes them float32.",
}
ND4J_CANNOT_RUN = {
    "expose": "It needs the variables of a libnd4j graph, and fails when Java calls it.",
    "set_shape": "Its shape function allocates the wrong output, so Java gets no usable answer.",
    "create_view": "It swaps in an output of its own, which Java never receives.",
}

WHOLE, NEW_AXIS = np.int64([2, 0, 1, 1]), np.int64([3, 1, 1, 0, 1])
CHANGES_NOTHING = {"order.layout": "It is the layout in memory, which changes no value."}


def point(index):
    return np.int64([0, 1, 1, index, 1])


def interval(start, stop, step=1, inclusive=0):
    return np.int64([1, 2, 1, start, stop, step, inclusive])


def samples():
    draw = Draws("order")
    yield ops.Order(draw.normal(2, 3), "F")
    yield ops.Order(draw.normal(4, dtype=np.float32), "C")
    yield ops.Order(draw.integers(0, 9, 2, 3, 2), "F")
    yield ops.Order(draw.integers(0, 9, 3, 2, dtype=np.int64), "C")
    yield ops.Order(draw.integers(0, 9, 4, dtype=np.uint8), "F")
    draw = Draws("set_shape")
    yield differs(ops.SetShape(draw.normal(2, 3), (3, 2)))
    yield differs(ops.SetShape(draw.normal(4, dtype=np.float32), (2, 2)))
    yield differs(ops.SetShape(draw.integers(0, 9, 2, 1, dtype=np.int64), (1, 2)))
    draw = Draws("tile_to_shape")
    yield ops.TileToShape(draw.normal(2, 1), (2, 3))
    yield ops.TileToShape(draw.normal(3, dtype=np.float32), (2, 3))
    yield ops.TileToShape(draw.integers(0, 9, 1, 2, 1), (2, 2, 2))
    draw = Draws("expose")
    yield ops.Expose([draw.normal(2, 3), draw.normal(2)])
    yield ops.Expose([draw.normal(4, dtype=np.float32)])
    yield ops.Expose([draw.integers(0, 9, 2, 2)])
    draw = Draws("parallel_stack")
    yield ops.ParallelStack([draw.normal(2, 3), draw.normal(2, 3)])
    yield ops.ParallelStack([draw.normal(dtype=np.float32) for _ in range(3)])
    yield ops.ParallelStack([draw.integers(0, 9, 3)])
    yield ops.ParallelStack([draw.normal(3)])
    draw = Draws("tear")
    yield ops.Tear(draw.normal(2, 3, dtype=np.float32), 1)
    yield ops.Tear(draw.normal(2, 3, 2, dtype=np.float32), (0, 2))
    yield ops.Tear(draw.normal(3, 2, 2, dtype=np.float32), 0)
    yield differs(ops.Tear(draw.normal(2, 2), 0))
    draw = Draws("create_view")
    yield differs(ops.CreateView(draw.normal(3, 4), [point(1), interval(1, 3)]))
    yield differs(
        ops.CreateView(
            draw.normal(2, 3, dtype=np.float32), [WHOLE, NEW_AXIS, interval(0, 2, 2, inclusive=1)]
        )
    )
    yield differs(ops.CreateView(draw.integers(0, 9, 3, 2), [point(2)]))


X = np.arange(24).reshape(2, 3, 4)


def test_twins_give_numpys_values():
    assert_array_equal(legacy.order(X, "F"), X)
    assert legacy.order(X.T, "C").flags.c_contiguous
    assert_array_equal(legacy.set_shape(X, (6, 4)), X.reshape(6, 4))
    assert_array_equal(legacy.tile_to_shape(X, (2, 2, 3, 4)), [X, X])
    assert_array_equal(legacy.expose([X, -X]), [X, -X])
    assert_array_equal(legacy.parallel_stack([X, -X]), [X, -X])


def test_tear():
    assert_array_equal(legacy.tear(X, 1), [X[i, :, k] for i, k in np.ndindex(2, 4)])
    assert_array_equal(legacy.tear(X, (-1, 0)), [X[:, j] for j in range(3)])


def test_create_view_is_numpys_indexing():
    view = legacy.create_view(X, [point(1), NEW_AXIS, WHOLE, interval(1, 3, 2, inclusive=1)])
    assert_array_equal(view, X[1, None, :, 1:4:2], strict=True)
    assert_array_equal(legacy.create_view(X, [interval(0, 1)]), X[:1], strict=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: legacy.create_view(X, [interval(0, 3)]), "out of range"),
        (lambda: legacy.create_view(X, [WHOLE] * 4), "4 subscripts for 3 axes"),
        (lambda: legacy.create_view(X, [[7]]), "is no point"),
        (lambda: legacy.set_shape(X, (5,)), "cannot reshape"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
