import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.statistics import COUNT, assert_follows

ND4J_CANNOT_RUN = {
    "linspace_random": "It takes no tensor, and the recorder can run a legacy op only on one."
}


def samples():
    draw = Draws("legacy/random")
    for shape, dtype, like in [
        ((2, 3), np.float32, draw.uniform(0, 1, 3)),
        ((4,), np.float64, None),
        ((), np.float16, draw.uniform(0, 1, 2, 2)),
    ]:
        mean, p = (1, 0.3) if like is None else (0, 0.5)
        yield ops.DistributionUniform(shape, low=-1, high=2, dtype=dtype)
        yield ops.DistributionGaussian(shape, like, mean=mean, std=2, dtype=dtype)
        yield ops.DistributionBernoulli(shape, like, p=p, dtype=dtype)
        yield ops.DistributionBinomialEx(shape, 5, like, p=p, dtype=dtype)
        yield ops.DropoutInverted(draw.normal(*shape, dtype=dtype), 0.6)
        yield ops.ProbabilisticMerge(
            draw.normal(*shape, dtype=dtype), draw.normal(*shape[1:], dtype=dtype), 0.5
        )
    yield ops.LinspaceRandom(5, 0, 1)
    yield ops.LinspaceRandom(3, 2, -1, dtype=np.float64)
    yield ops.LinspaceRandom(4, 1, 0, step=0.5)


def test_draws_with_one_parameter_for_all():
    assert_follows(legacy.distribution_uniform(COUNT, low=1, high=4, seed=1), stats.uniform(1, 3))
    assert_follows(legacy.distribution_gaussian(COUNT, mean=1, std=4, seed=1), stats.norm(1, 4))
    assert_follows(legacy.distribution_bernoulli(COUNT, p=0.2, seed=1), stats.bernoulli(0.2))
    assert_follows(legacy.distribution_binomial_ex(COUNT, 4, p=0.2, seed=1), stats.binom(4, 0.2))


def test_draws_with_a_parameter_for_each_element():
    shape, values = (COUNT, 1), [0.2, 0.7]
    for at, value in enumerate(values):
        assert_follows(
            legacy.distribution_gaussian(shape, values, seed=1)[:, at], stats.norm(value)
        )
        assert_follows(
            legacy.distribution_bernoulli(shape, values, seed=1)[:, at], stats.bernoulli(value)
        )
        assert_follows(
            legacy.distribution_binomial_ex(shape, 4, values, seed=1)[:, at], stats.binom(4, value)
        )


def test_masks_take_their_share():
    assert_follows(
        legacy.dropout_inverted(np.full(COUNT, 0.25), 0.25, seed=1), stats.bernoulli(0.25)
    )
    assert_follows(
        legacy.probabilistic_merge(np.zeros(COUNT), 1, 0.25, seed=1), stats.bernoulli(0.25)
    )


def test_a_step_overrides_the_stop():
    assert_allclose(legacy.linspace_random(3, 1, 9), [1, 5, 9])
    assert_allclose(legacy.linspace_random(3, 1, 9, step=-2), [1, -1, -3])
