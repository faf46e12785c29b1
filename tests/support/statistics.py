"""Goodness of fit. The draws are seeded, so a test that passes once always does."""

import numpy as np
from scipy import stats

COUNT = 20_000
_LEAST_P = 1e-3


def assert_follows(draws, distribution):
    draws = np.ravel(draws).astype(float)
    if hasattr(distribution, "pdf"):
        assert stats.kstest(draws, distribution.cdf).pvalue > _LEAST_P
        return
    values, counts = np.unique(draws, return_counts=True)
    chances = distribution.pmf(values)
    assert np.all(chances > 0) and chances.sum() > 0.999
    expected = chances / chances.sum() * draws.size
    assert stats.chisquare(counts, expected).pvalue > _LEAST_P


def categorical(chances):
    return stats.rv_discrete(values=(np.arange(len(chances)), chances))
