"""What folding holds, and what it leaves to the run."""

import gc
import tracemalloc

import numpy as np
import pytest

from ndops import Graph, base, math

MEGABYTE = np.ones((512, 512), np.float32)


def megabytes(work):
    """What `work` leaves allocated, and its peak."""
    math.tanh(Graph().variable("x", MEGABYTE)).eval()  # loads the modules
    tracemalloc.start()
    try:
        work()
        gc.collect()
        return [size / 2**20 for size in tracemalloc.get_traced_memory()]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "step", [math.sin, lambda v: base.identity(v + v.T), lambda v: (v * 2)[::-1]]
)
def test_intermediate_values_are_freed(step):
    g = Graph()
    value = g.constant("c", MEGABYTE)
    for _ in range(40):
        value = step(value)
    y = value * g.placeholder("x", ())
    assert megabytes(lambda: y.eval({"x": 1}))[1] < 10


def test_a_slice_does_not_hold_the_value_that_it_was_cut_from():
    g = Graph()
    whole, x = g.constant("c", MEGABYTE), g.placeholder("x", ())
    rows = [(whole + at)[0] * x for at in range(20)]
    assert megabytes(lambda: g.run({"x": 1}, rows))[0] < 5


def test_plans_share_a_folded_weight_until_its_constant_is_set():
    g = Graph()
    stored = g.constant("w", MEGABYTE.astype(np.int8))
    hidden = g.placeholder("x", (1, 512)) @ (stored.astype(np.float32) * 0.5)
    heads, feeds = [hidden + at for at in range(20)], {"x": MEGABYTE[:1]}
    assert megabytes(lambda: [head.eval(feeds) for head in heads])[0] < 5
    stored.value = stored.value * 2
    assert heads[0].eval(feeds)[0, 0] == 512


def doubled(one, count):
    for _ in range(23):
        one = base.concat([one, -one], 0)
    return one


@pytest.mark.parametrize(
    "grow",
    [
        base.tile,
        base.broadcast_to,
        lambda one, count: base.fill(count, one[0]),
        doubled,
    ],
)
def test_nothing_huge_is_computed_in_a_branch_that_is_not_taken(grow):
    g = Graph()
    x, one, side = (
        g.placeholder("x", ()),
        g.constant("one", np.float32([1])),
        g.constant("n", [3e3]),
    )
    count = (side * side).astype(np.int64)
    y = g.cond(x > 0, lambda: math.exp(grow(one, count)).sum().astype(np.float32), lambda: x)
    assert megabytes(lambda: y.eval({"x": 0}))[1] < 10
