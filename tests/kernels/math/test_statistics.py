import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from ndops import OpError, math, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "sufficient_statistics": "`shift` is taken off `x`. ND4J only hands it on, so that "
    "`normalize_moments` adds it to a mean that already holds it.",
    "entropy": "A probability of 0 adds nothing, where ND4J gives NaN.",
    "shannonentropy": "A probability of 0 adds nothing, where ND4J gives NaN.",
    "logentropy": "A probability of 0 adds nothing, where ND4J gives NaN.",
}


def samples():
    for cls in (ops.ReduceVariance, ops.ReduceStdev):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3, 2), (0, -1))
        yield cls(draw.distinct(2, 3, dtype=np.float32), 1, keepdims=True, bias_corrected=True)
        yield cls(draw.distinct(4), bias_corrected=True)
    for cls in (ops.Moments, ops.Entropy, ops.ShannonEntropy, ops.LogEntropy):
        draw = Draws(cls.op_name)
        yield cls(draw.uniform(0.1, 0.6, 2, 3, 2), (0, -1))
        yield cls(draw.uniform(0.1, 0.6, 2, 3, dtype=np.float32), 1, keepdims=True)
        yield cls(draw.uniform(0.1, 0.6, 4))
    for cls in (ops.Entropy, ops.ShannonEntropy):
        yield cls(np.int32([1, 0]))
    draw = Draws("sufficient_statistics")
    yield ops.SufficientStatistics(draw.normal(2, 3, 2), (0, -1))
    yield differs(ops.SufficientStatistics(draw.normal(2, 3, dtype=np.float32), 1, shift=0.5))
    yield ops.SufficientStatistics(draw.normal(4), 0)
    yield ops.SufficientStatistics(draw.normal(2, 2), 1, shift=0)
    draw = Draws("normalize_moments")
    yield ops.NormalizeMoments(np.float64(4), draw.normal(3), draw.positive(3))
    yield ops.NormalizeMoments(
        np.float32(3),
        draw.normal(2, 2, dtype=np.float32),
        draw.positive(2, 2, dtype=np.float32),
        shift=1.5,
    )
    yield ops.NormalizeMoments(np.float32(2), *draw.positive(2, 4, dtype=np.float32))
    yield ops.NormalizeMoments(np.float64([5]), draw.normal(1, 3), draw.positive(1, 3), shift=-1)
    draw = Draws("percentile")
    yield ops.Percentile(draw.distinct(2, 3, 2), 30, axis=(0, -1))
    yield ops.Percentile(draw.distinct(2, 4), 50, axis=1)
    yield ops.Percentile(
        draw.distinct(2, 5, dtype=np.float32), 60, axis=1, interpolation="higher", keepdims=True
    )
    yield ops.Percentile(draw.integers(0, 99, 7), 80, interpolation="lower")


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("ddof", [0, 1])
def test_spread_is_numpys(axis, keepdims, ddof):
    x = Draws("spread").normal(2, 3, 4) + 1e6
    for function, reference in ((math.reduce_variance, np.var), (math.reduce_stdev, np.std)):
        found = function(x, axis, keepdims=keepdims, bias_corrected=bool(ddof))
        assert_allclose(found, reference(x, axis, ddof=ddof, keepdims=keepdims), strict=True)


def test_one_element_has_no_spread():
    assert math.reduce_variance([[3.0], [4.0]], 1, bias_corrected=True).tolist() == [0, 0]
    assert math.reduce_stdev(2.0) == 0


def test_both_ways_to_the_moments_are_numpys():
    x = Draws("moments").normal(2, 3, 4)
    expected = x.mean((0, 2)), x.var((0, 2))
    assert_allclose(math.moments(x, (0, 2)), expected)
    n, sums, squares, offset = math.sufficient_statistics(x, (0, 2), shift=3)
    assert_allclose(math.normalize_moments(n, sums, squares, shift=float(offset)), expected)
    assert math.sufficient_statistics(x, 0).offset is None


def test_normalize_moments_takes_one_count():
    with pytest.raises(OpError, match="size == 1"):
        math.normalize_moments([2, 3], [1.0, 1.0], [1.0, 1.0])


@pytest.mark.parametrize("method", ["lower", "higher", "nearest"])
@pytest.mark.parametrize("q", [0, 10, 33.3, 75, 100])
def test_percentile_is_numpys(method, q):
    x = Draws("percentiles").normal(3, 2, 7)
    found = math.percentile(x, q, axis=(0, 2), interpolation=method)
    assert_array_equal(found, np.percentile(x, q, (0, 2), method=method))


def test_percentile_takes_the_lower_at_a_tie_and_checks_q():
    assert math.percentile([1, 2, 3, 4], 50) == 2
    with pytest.raises(OpError, match="0 <= q <= 100"):
        math.percentile([1, 2], 101)


def test_entropies_are_scipys_even_at_zero():
    p = np.array([[0.2, 0.3, 0.5], [0.0, 0.9, 0.1]])
    assert_allclose(math.entropy(p, 1), stats.entropy(p, axis=1))
    assert_allclose(math.shannon_entropy(p, 1), stats.entropy(p, base=2, axis=1))
    assert_allclose(math.log_entropy(p, 1), np.log(stats.entropy(p, axis=1)))


def test_a_small_spread_about_a_large_mean():
    x = np.full((100_000, 2), 200.3, np.float32)
    x[::2, 1] += np.float32(1e-4)
    assert_allclose(math.reduce_stdev(x, 0), x.std(0, np.float64), rtol=1e-4, atol=1e-12)


def test_a_shift_of_integers_is_exact_or_refused():
    assert math.sufficient_statistics(np.int8([1, 5]), 0, shift=2)[:3] == (2, 2, 10)
    for x, shift in ((np.int8([1, 5]), 0.5), (np.uint8([1, 5]), 2)):
        with pytest.raises(OpError):
            math.sufficient_statistics(x, 0, shift=shift)
