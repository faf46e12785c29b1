import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "knn_mindistance": "It is the distance to the box. ND4J measures a coordinate below the box "
    "from 1 instead of from the bound, and ignores one above it.",
    "barnes_gains": "Integers become float32. ND4J rounds 0.2, 0.8 and 0.01 to 0 for them.",
    "barnes_symmetrized": "Entries that repeat a position each count once. ND4J pairs them all "
    "with the last mirror image, and can overrun a row.",
}

STARTS, COLUMNS = np.int32([0, 2, 3, 5, 6]), np.int32([2, 1, 0, 2, 3, 1])
HIDES_NAN = {"barnes_gains": "It tests a condition, which a NaN fails, as in ND4J."}


def samples():
    draw = Draws("barnes_edge_forces")
    for dtype, features, count in [(np.float64, 2, 4), (np.float32, 3, 4), (np.float64, 4, 2)]:
        values, points = draw.positive(6, dtype=dtype), draw.normal(4, features, dtype=dtype)
        yield ops.BarnesEdgeForces(STARTS, COLUMNS, values, points, count)
    draw = Draws("barnes_gains")
    for dtype, shape in [(np.float64, (2, 3)), (np.float32, (5,)), (np.float64, (2, 2, 2))]:
        yield ops.BarnesGains(*(draw.distinct(*shape, dtype=dtype) for _ in range(3)))
    draw = Draws("barnes_symmetrized")
    yield ops.BarnesSymmetrized(STARTS, COLUMNS, draw.positive(6))
    yield ops.BarnesSymmetrized(STARTS, COLUMNS, np.int32([3, -5, 2, 7, -1, 9]), row_count=4)
    values = draw.positive(4, dtype=np.float32)
    yield ops.BarnesSymmetrized(np.int32([0, 2, 3, 4]), np.int32([1, 0, 0, 2]), values, row_count=2)
    yield ops.BarnesSymmetrized(np.int32([0, 3, 3, 4]), np.int32([1, 2, 1, 0]), values, row_count=3)
    yield ops.CellContains(np.zeros(3), np.ones(3), np.array([0.5, -0.25, 0]), 3)
    yield ops.CellContains(np.float32([1, 2]), np.float32([1, 1]), np.float32([1, 4]), 2)
    yield ops.CellContains(np.int32([1, 2]), np.int32([1, 1]), np.int32([2, 9]), 1)
    yield ops.KnnMindistance(np.array([-1, 2, 0.5]), np.ones(3), np.full(3, 3.0))
    yield ops.KnnMindistance(np.float32([[0, -2]]), np.float32([[1, 1]]), np.float32([[2, 4]]))
    yield ops.KnnMindistance(np.array([0.5, 0]), np.array([0, -1.0]), np.array([2, 1.0]))
    yield differs(ops.KnnMindistance(np.array([-3, 5.0]), np.zeros(2), np.ones(2)))


def test_edge_forces_match_a_dense_sum():
    draw = Draws("forces")
    values, points = draw.positive(6), draw.normal(4, 3)
    offsets = points[:, None] - points
    weights = csr_array((values, COLUMNS, STARTS)).toarray() / (1 + (offsets**2).sum(-1))
    expected = np.einsum("ij,ijk->ik", weights, offsets)
    assert_allclose(legacy.barnes_edge_forces(STARTS, COLUMNS, values, points, 4), expected)
    expected[2:] = 0
    assert_allclose(legacy.barnes_edge_forces(STARTS, COLUMNS, values, points, 2), expected)


def test_gains_grow_shrink_and_have_a_floor():
    gains = legacy.barnes_gains([1, 1, 1, 1, 0], [1, 1, 0, 0, 1], [-1, 1, 1, 0, 1])
    assert_allclose(gains, [1.2, 0.8, 1.2, 0.8, 0.01])


@pytest.mark.parametrize("entries", [0, 4, 30])
def test_symmetrized_is_the_mean_with_the_transpose(entries):
    draw = Draws("symmetrized")
    starts = np.searchsorted(np.sort(draw.integers(0, 5, entries)), np.arange(6))
    columns, values = draw.integers(0, 5, entries), draw.normal(entries)
    dense = csr_array((values, columns, starts), (5, 5)).toarray()
    result = [output[0] for output in legacy.barnes_symmetrized(starts, columns, values)]
    assert_allclose(csr_array(tuple(result[::-1]), (5, 5)).toarray(), (dense + dense.T) / 2)


def test_a_cell_holds_its_border_and_ignores_later_coordinates():
    assert legacy.cell_contains([0, 0], 1, [1, -1], 2)
    assert not legacy.cell_contains([0, 0], 1, [1, -1.5], 2)
    assert legacy.cell_contains([0, 0], 1, [1, -1.5], 1)
    assert legacy.cell_contains(np.uint8([1]), np.uint8([2]), [0], 1)


@pytest.mark.parametrize(("point", "distance"), [([1, 1], 0), ([-2, 1], 2), ([5, -4], 5)])
def test_distance_to_a_box(point, distance):
    assert_allclose(legacy.knn_mindistance(point, [0, 0], [2, 2]), distance)


@pytest.mark.parametrize(
    ("starts", "columns", "message"),
    [
        ([0, 1, 3], [1, 0], "row_starts holds 3"),
        ([0, 2, 1], [1, 0], "must not decrease"),
        ([0, 1, 2], [1, 2], "columns holds 2"),
        ([0, 1], [1, 0], "row_count < row_starts.size"),
    ],
)
def test_a_malformed_matrix_is_refused(starts, columns, message):
    with pytest.raises(OpError, match=message):
        legacy.barnes_symmetrized(starts, columns, np.ones(2), row_count=2)
    with pytest.raises(OpError, match=message):
        legacy.barnes_edge_forces(starts, columns, np.ones(2), np.eye(2), 2)


def test_sizes_must_fit():
    with pytest.raises(OpError, match=r"dimensions <= point.size"):
        legacy.cell_contains([0, 0], [1, 1], [0, 0], 3)
    with pytest.raises(OpError, match="dimensions is 3"):
        legacy.cell_contains([0, 0], [1, 1], [0, 0, 0], 3)
    with pytest.raises(OpError, match=r"point.size == low.size"):
        legacy.knn_mindistance([0, 0], [0], [1, 1])
    with pytest.raises(OpError, match="step must have shape"):
        legacy.barnes_gains([1, 1], [1, 1], [1])
