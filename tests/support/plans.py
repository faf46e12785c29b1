"""Compare a graph's optimized plan with its plain one."""

import numpy as np
from numpy.testing import assert_allclose


def normal(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def both_ways(graph, run):
    found = []
    for graph.optimize in (False, True):
        found.append(run())
    return found


def assert_same(plain, optimized):
    """To 1e-4 of each result's largest value, with NaNs and infinities in the same places."""
    assert plain.keys() == optimized.keys()
    for name, wanted in plain.items():
        largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        assert_allclose(optimized[name], wanted, 0, 1e-4 * largest, err_msg=name, strict=True)


def ops_in_plan(graph, feeds, *outputs):
    """Check that both ways agree and spare the feeds. Give the names of the optimized ops."""
    kept, summary = {name: np.copy(feed) for name, feed in feeds.items()}, graph.summary()
    assert_same(*both_ways(graph, lambda: graph.run(feeds, outputs)))
    assert all(np.array_equal(feeds[name], kept[name], equal_nan=True) for name in feeds)
    assert graph.summary() == summary
    return sorted(row.op for row in graph.profile(feeds, outputs))
