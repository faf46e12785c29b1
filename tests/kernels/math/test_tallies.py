import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, math, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "confusion_matrix": "Float weights give a matrix of their dtype, and an integer dtype refuses "
    "fractions. ND4J truncates each weight.",
}


def samples():
    for cls in (ops.All, ops.Any):
        yield cls(np.array([[True, False], [True, True], [False, False]]), 1)
        yield cls(Draws(cls.op_name).booleans(2, 3, 2), (0, -1), keepdims=True)
        yield cls(np.float32([1, -2, 0]))
    for cls in (ops.HasInf, ops.HasNan):
        yield cls(np.array([[1, np.nan], [-np.inf, 0], [2, 3]]), 1)
        yield cls(np.float32([[np.inf, 1, np.nan], [np.inf, 1, 1]]), 0, keepdims=True)
        yield cls(np.array([1.0, 2.0]))
    for cls in (ops.CountNonzero, ops.CountZero):
        draw = Draws(cls.op_name)
        yield cls(draw.integers(-1, 2, 2, 3, 2, dtype=np.float64), (0, -1))
        yield cls(draw.integers(-1, 2, 2, 3), 1, keepdims=True)
        yield cls(draw.booleans(5))
    yield ops.ZeroFraction(np.array([1.0, -2.0]))
    yield ops.ZeroFraction(np.int32([[0, 1, 0], [2, 0, 0]]))
    yield ops.ZeroFraction(np.array([True, False, True]))
    labels, predictions = np.int32([0, 2, 2, 1]), np.int32([0, 1, 1, 3])
    yield ops.ConfusionMatrix(labels, predictions, Draws("confusion").normal(4), dtype=np.float64)
    yield ops.ConfusionMatrix(labels, predictions, num_classes=5, dtype=np.int32)
    yield ops.ConfusionMatrix(np.int64([[1, 0]]), np.int64([[1, 1]]), np.int64([[5, 7]]))
    yield differs(ops.ConfusionMatrix(labels, predictions, np.float32([0.5, 0.25, 1.5, 2])))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_tallies_are_numpys(axis, keepdims):
    x = Draws("tallied").rng.choice([0, 0, -1, 2, np.nan, -np.inf], (2, 3, 2))
    for function, reference, tested in (
        (math.all, np.all, x),
        (math.any, np.any, x),
        (math.has_inf, np.any, abs(x) == np.inf),
        (math.has_nan, np.any, x != x),
        (math.count_nonzero, np.sum, x != 0),
        (math.count_zero, np.sum, x == 0),
    ):
        expected = reference(tested, axis, keepdims=keepdims)
        assert_array_equal(function(x, axis, keepdims=keepdims), expected, strict=True)


def test_tallies_of_nothing():
    assert math.all([])
    assert not math.any([])
    assert math.count_zero([]) == 0
    assert np.isnan(math.zero_fraction([]))


def test_zero_fraction_counts_both_zeros():
    assert math.zero_fraction(np.float16([[0, -0.0], [1, np.nan]])) == 0.5


def test_confusion_matrix_matches_a_loop():
    draw = Draws("classes")
    labels, predictions = draw.integers(0, 20, 2, 50, dtype=np.int8)
    weights, expected = draw.normal(50), np.zeros((20, 20))
    for label, prediction, weight in zip(labels, predictions, weights, strict=True):
        expected[label, prediction] += weight
    found = math.confusion_matrix(labels, predictions, weights, num_classes=20, dtype=np.float64)
    assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("labels", "message"), [([0, -1], "out of range"), ([0, 2], "out of range"), ([0], "shape")]
)
def test_confusion_matrix_checks_its_classes(labels, message):
    with pytest.raises(OpError, match=message):
        math.confusion_matrix(labels, [0, 1], num_classes=2)


@pytest.mark.parametrize("rows", [255, 256, 70_000])
def test_counts_do_not_wrap_round(rows):
    counts = math.count_nonzero(np.ones((rows, 2)), axis=0)
    np.testing.assert_array_equal(counts, np.int64([rows, rows]), strict=True)


def test_confusion_matrix_never_truncates_a_weight():
    assert math.confusion_matrix([0, 0], [0, 0], [0.5, 0.25]).tolist() == [[0.75]]
    assert math.confusion_matrix([0, 0], [0, 0], [2.0, 1.0], dtype=int).tolist() == [[3]]
    with pytest.raises(OpError, match="fractions"):
        math.confusion_matrix([0, 0], [0, 0], [0.5, 0.25], dtype=int)
