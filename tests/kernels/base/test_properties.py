import numpy as np
import pytest

from ndops import OpError, base, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {"hashcode": "Every element counts. Of more than 32, ND4J skips some."}
CHANGES_NOTHING = {
    "evaluate_reduction_shape.as_matrix": "With keepdims, a matrix keeps two axes anyway."
}


def samples():
    draw = Draws("size")
    yield ops.Size(draw.normal(2, 3))
    yield ops.Size(draw.integers(0, 9))
    yield ops.Size(draw.normal(2, 0, dtype=np.float32))
    draw = Draws("shape_of")
    yield ops.ShapeOf(draw.normal(2, 3))
    yield ops.ShapeOf(draw.integers(0, 9, 4), dtype=np.int32)
    yield ops.ShapeOf(draw.normal(2, 1, 2, dtype=np.float32))
    yield ops.ShapesOf([draw.normal(2, 3), draw.normal(4)])
    yield ops.ShapesOf([draw.integers(0, 9, 1, 2, 1)])
    yield ops.ShapesOf([draw.normal(3, dtype=np.float32), draw.booleans(2, 2)])
    draw = Draws("rank")
    yield ops.Rank(draw.normal(2, 3))
    yield ops.Rank(draw.integers(0, 9))
    yield ops.Rank(draw.normal(1, 2, 1, dtype=np.float32))
    yield ops.SizeAt(draw.normal(2, 3), 1)
    yield ops.SizeAt(draw.integers(0, 9, 4), 0)
    yield ops.SizeAt(draw.normal(1, 2, 3, dtype=np.float32), -2)
    yield ops.ReductionShape((2, 3, 4), (1,))
    yield ops.ReductionShape((2, 3, 4), (0, -1), keepdims=True)
    yield ops.ReductionShape((2, 3), (0,), as_matrix=True)
    yield ops.ReductionShape((2, 3, 4), (1, 2), as_matrix=True)
    yield ops.ReductionShape((2, 3), (0, 1), as_matrix=True)
    yield ops.BroadcastShapes(np.int32([2, 1]), np.int32([3, 1, 4]))
    yield ops.BroadcastShapes(np.int64([5, 1, 2]), np.int64([1]))
    yield ops.BroadcastShapes(np.int32([1, 3]), np.int32([2, 1]))
    draw = Draws("hashcode")
    yield ops.Hashcode(draw.normal(2, 3))
    yield ops.Hashcode(draw.normal(5, dtype=np.float32))
    yield ops.Hashcode(draw.integers(-9, 9, 4, 8))
    yield ops.Hashcode(draw.booleans(3))
    yield differs(ops.Hashcode(draw.integers(0, 9, 40)))


@pytest.mark.parametrize(("shape", "size"), [((), 1), ((2, 0), 0), ((2, 3, 4), 24)])
def test_size(shape, size):
    assert base.size(np.zeros(shape)) == size


@pytest.mark.parametrize("shape", [(), (2, 0), (2, 3, 4)])
def test_shapes_and_ranks(shape):
    x = np.zeros(shape)
    assert tuple(base.shape_of(x)) == tuple(base.shapes_of([x])[0]) == shape
    assert base.rank(x) == len(shape)
    assert tuple(base.size_at(x, axis) for axis in range(-len(shape), 0)) == shape


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [(0,), (-1, 1), (0, 1, 2)])
def test_reduction_shape_is_that_of_a_sum(axis, keepdims):
    expected = np.zeros((2, 3, 4)).sum(axis, keepdims=keepdims).shape
    assert tuple(base.reduction_shape((2, 3, 4), axis, keepdims=keepdims)) == expected


@pytest.mark.parametrize(("x", "y"), [((2, 1), (3, 1, 4)), ((), (2,)), ((0, 1), (1, 5))])
def test_broadcast_shapes_is_numpys(x, y):
    assert tuple(base.broadcast_shapes(np.int64(x), np.int64(y))) == np.broadcast_shapes(x, y)


@pytest.mark.parametrize("count", [0, 1, 32, 33, 64, 1100])
def test_hashcode_matches_a_loop(count):
    def folded(run):
        value = 1
        for word in run:
            value = (31 * value + word + 2**63) % 2**64 - 2**63
        return value

    x = Draws("hash").normal(count)
    values = x.view(np.int64).tolist()
    while len(values) > 32:
        values = [folded(values[at : at + 32]) for at in range(0, len(values), 32)]
    assert base.hashcode(x) == folded(values)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.size_at([1], 1), "out of range"),
        (lambda: base.shape_of([1], dtype=float), "dtype in .'int8'"),
        (lambda: base.broadcast_shapes([2], [3]), "do not broadcast"),
        (lambda: base.hashcode(["a"]), "numbers or booleans"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
