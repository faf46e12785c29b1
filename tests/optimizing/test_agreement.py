"""An optimized plan gives the plain plan's values, gradients and refusals, element by element."""

import numpy as np
import pytest

from ndops import OpError, math
from tests.optimizing.patterns import PATTERNS, Drawing
from tests.support.plans import both_ways
from tests.support.rounding import assert_within, tolerances
from tests.support.schemas import OUT, X, op


@pytest.fixture
def patched(project):
    halved = 'argDescriptor { name: "x" gradient: "grad / 2" }'
    names = ("sigmoid", "erf", "tanh", "sqrt")
    return project.load(
        "".join(op(name, X, OUT) + f'patch {{ name: "{name}" {halved} }}' for name in names)
    )


def or_refusal(compute):
    try:
        return list(compute().values())
    except OpError:
        return None


def check(draw, y):
    """Whether the graph ran."""
    g, feeds = draw.graph, draw.feeds
    plain, optimized = both_ways(g, lambda: or_refusal(lambda: g.run(feeds, y)))
    assert (plain is None) == (optimized is None), "only one of the plans refuses"
    if plain is not None:
        assert_within(plain[0], optimized[0], tolerances([y], feeds)[0], "the value")
        np.testing.assert_array_equal(np.isnan(optimized[0]), np.isnan(plain[0]))

    wrt = [one for one in (*g.placeholders, *g.variables) if one.dtype == y.dtype]
    shape = (1,) if plain is None else plain[0].shape
    loss = math.reduce_sum(y * draw.uneven(*shape))
    plain, optimized = both_ways(g, lambda: or_refusal(lambda: g.gradients(feeds, loss, wrt)))
    assert (plain is None) == (optimized is None), "only one of the gradients' plans refuses"
    if plain is not None:
        allowed = tolerances(list(g.gradient_variables(loss, wrt).values()), feeds)
        for variable, *compared in zip(wrt, plain, optimized, allowed, strict=True):
            assert_within(*compared, f"the gradient of {variable!r}")
    return plain is not None


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.__name__)
def test_both_plans_agree(pattern, patched):
    ran = 0
    for seed in range(PATTERNS[pattern]):
        draw = Drawing(seed, patched)
        try:
            with np.errstate(all="ignore"):
                ran += check(draw, pattern(draw))
        except Exception as error:
            error.add_note(f"with the seed {seed}:\n{draw.graph.summary()}")
            raise
    assert ran > PATTERNS[pattern] / 3
