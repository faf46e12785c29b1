import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance

from ndops import OpError, math, ops
from tests.support.draws import Draws
from tests.support.samples import differs

REFERENCES = {
    math.dot: np.dot,
    math.euclidean_distance: distance.euclidean,
    math.manhattan_distance: distance.cityblock,
    math.cosine_distance: distance.cosine,
    math.cosine_similarity: lambda x, y: 1 - distance.cosine(x, y),
    math.hamming_distance: distance.hamming,
}
DIFFERENCES = {"jaccarddistance": "The result has the dtype of the inputs. ND4J's is float32."}


def samples():
    for cls in (
        ops.Dot,
        ops.EuclideanDistance,
        ops.ManhattanDistance,
        ops.CosineSimilarity,
        ops.VectorCosineDistance,
        ops.HammingDistance,
    ):
        draw = Draws(cls.op_name)
        yield cls(*draw.positive(2, 2, 3, 2), (0, -1))
        yield cls(*draw.positive(2, 2, 3, dtype=np.float32), 1, keepdims=True)
        yield cls(*draw.positive(2, 4))
        yield cls(draw.positive(2, 3), draw.positive(3), 1)
    draw = Draws("jaccarddistance")
    yield differs(ops.JaccardDistance(*draw.positive(2, 4)))
    yield ops.JaccardDistance(*draw.positive(2, 2, 3, 2, dtype=np.float32), (0, -1))
    yield ops.JaccardDistance(*draw.positive(2, 2, 3, dtype=np.float32), 1, keepdims=True)
    yield ops.JaccardDistance(*draw.positive(2, 5, dtype=np.float32))
    yield ops.HammingDistance(np.int32([[1, 2, 3], [4, 5, 6]]), np.int32([[1, 0, 3], [0, 0, 6]]), 1)


@pytest.mark.parametrize("function", REFERENCES)
def test_distances_are_scipys_for_all_pairs(function):
    draw = Draws("vectors")
    x, y = draw.integers(-3, 4, 3, 6, dtype=float), draw.integers(-3, 4, 4, 6, dtype=float)
    expected = distance.cdist(x, y, REFERENCES[function])
    assert_allclose(function(x[:, None], y[None], -1), expected, atol=1e-12)
    assert_allclose(function(x, y[0], 1), expected[:, 0], atol=1e-12)
    assert_allclose(function(x[0], y[0]), expected[0, 0], atol=1e-12)


def test_jaccard_distance_is_scipys_on_sets_and_weighs_other_values():
    x, y = Draws("sets").booleans(2, 20)
    assert_allclose(math.jaccard_distance(x, y), distance.jaccard(x, y), rtol=1e-6)
    assert_allclose(math.jaccard_distance([1.0, 4.0], [2.0, 2.0]), 1 - 3 / 6)


def test_hamming_distance_tells_large_integers_apart():
    assert math.hamming_distance([2**60, 1], [2**60 + 1, 1]) == 0.5


def test_a_vector_must_lie_along_the_reduced_axis():
    with pytest.raises(OpError, match="along the last 1 of 2"):
        math.dot(np.eye(3), np.ones(3), 0)


def test_a_cosine_stays_within_one():
    x = Draws("cosine").normal(500, 5, dtype=np.float32)
    assert math.cosine_similarity(x, 3 * x, axis=1).max() == 1
    assert math.cosine_similarity(x, -x, axis=1).min() == -1
    assert math.cosine_distance(x, x, axis=1).min() == 0
