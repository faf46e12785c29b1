import ml_dtypes
import numpy as np
import pytest
from scipy import stats

from ndops import OpError, ops, random
from tests.support.statistics import COUNT, assert_follows

DIFFERENCES = {
    "randomuniform": "Given no bounds, ND4J draws up to the dtype's largest value. ndops "
    "draws up to 1.",
    "random_poisson": "ND4J uses one random number for all of the rates, which correlates their "
    "counts. ndops draws each alone.",
}


def samples():
    for shape, dtype in [((2, 3), np.float32), ((), np.float64), ((0, 2), np.float16)]:
        yield ops.RandomUniform(shape, -1, 2.5, dtype=dtype)
        yield ops.RandomNormal(shape, mean=1, std=2, dtype=dtype)
        yield ops.RandomTruncatedNormal(shape, mean=1, std=2, dtype=dtype)
        yield ops.RandomLognormal(shape, mean=1, std=0.5, dtype=dtype)
        yield ops.RandomExponential(shape, rate=2, dtype=dtype)
        yield ops.RandomGamma(shape, np.array([0.5, 2], dtype), np.array([[1], [3]], dtype))
        yield ops.RandomBernoulli(shape, p=0.3, dtype=dtype)
        yield ops.RandomBinomial(shape, 5, p=0.3, dtype=dtype)
        yield ops.RandomPoisson(shape, np.array([0, 2.5], dtype))
    yield ops.RandomUniform(4, -3, 3, dtype=np.int32)
    yield ops.RandomGamma((), 2.0, dtype=np.float32)
    yield ops.RandomPoisson((), 2.0, dtype=np.int64)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("function", "options", "distribution"),
    [
        (random.uniform, {}, stats.uniform()),
        (random.uniform, {"low": -1, "high": 3}, stats.uniform(-1, 4)),
        (random.normal, {"mean": 2, "std": 3}, stats.norm(2, 3)),
        (random.truncated_normal, {"mean": 2, "std": 3}, stats.truncnorm(-2, 2, 2, 3)),
        (random.lognormal, {"mean": 1, "std": 0.5}, stats.lognorm(0.5, scale=np.e)),
        (random.exponential, {"rate": 4}, stats.expon(scale=0.25)),
        (random.gamma, {"alpha": 0.5}, stats.gamma(0.5)),
        (random.gamma, {"alpha": 3, "beta": 2}, stats.gamma(3, scale=0.5)),
        (random.bernoulli, {"p": 0.3}, stats.bernoulli(0.3)),
        (random.binomial, {"trials": 6, "p": 0.3}, stats.binom(6, 0.3)),
        (random.poisson, {"rate": 2.5}, stats.poisson(2.5)),
    ],
)
def test_draws_follow_their_distribution(function, options, distribution, dtype):
    draws = function(COUNT, **options, dtype=dtype, seed=1)
    assert draws.dtype == dtype
    assert_follows(draws, distribution)


def test_uniform_integers_are_even_and_keep_all_64_bits():
    assert_follows(random.uniform(COUNT, -2, 5, dtype=np.int8, seed=1), stats.randint(-2, 5))
    assert random.uniform((), 2**62 + 1, 2**62 + 2, dtype=np.int64) == 2**62 + 1


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_rounding_never_reaches_the_upper_bound(dtype):
    assert random.uniform(COUNT, dtype=dtype, seed=1).max() < 1


def test_each_parameter_has_its_own_draws():
    draws = random.gamma(COUNT, [1.0, 4.0], [[1.0], [2.0]], seed=1)
    assert_follows(draws[:, 1, 0], stats.gamma(1, scale=0.5))
    assert_follows(draws[:, 0, 1], stats.gamma(4))
    assert abs(np.corrcoef(random.poisson(COUNT, [3.0, 4.0], seed=1).T)[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: random.uniform(2, 3, 1), "above high"),
        (lambda: random.normal(-1), "negative"),
        (lambda: random.normal(2, std=-1), "std"),
        (lambda: random.normal(2, dtype=np.int32), "float type"),
        (lambda: random.exponential(2, rate=0), "rate"),
        (lambda: random.gamma(2, 1.0, 0.0), "positive"),
        (lambda: random.bernoulli(2, p=1.5), "from 0 to 1"),
        (lambda: random.binomial(2, -1), "trials"),
        (lambda: random.poisson(2, -1.0), "rate"),
    ],
)
def test_bad_parameters_are_refused(call, words):
    with pytest.raises(OpError, match=words):
        call()
