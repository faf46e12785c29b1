import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import legacy
from tests.support.draws import Draws
from tests.support.samples import function_of

FORMULAS = {
    "broadcastadd": operator.add,
    "broadcastsub": operator.sub,
    "broadcastrsub": lambda x, y: y - x,
    "broadcastmul": operator.mul,
    "broadcastdiv": operator.truediv,
    "broadcastrdiv": lambda x, y: y / x,
    "broadcastcopy": lambda x, y: y,
    "broadcast_max": max,
    "broadcast_min": min,
    "broadcast_amax": lambda x, y: max(y, x, key=abs),
    "broadcast_amin": lambda x, y: min(y, x, key=abs),
}


def samples():
    for name in FORMULAS:
        draw, op = Draws(name), ndops.op_class(name)
        yield op(draw.distinct(2, 3), draw.distinct(3) * 2, 1)
        x, y = draw.distinct(2, 3, 2, dtype=np.float32), draw.distinct(2, 2, dtype=np.float32)
        yield op(x, y * 4, (0, 2))
        yield op(draw.integers(1, 9, 3, 2), -draw.integers(1, 5, 3, 1), 0)
        yield op(draw.distinct(2, 2), draw.distinct(1, 2) * 2, -1)


@pytest.mark.parametrize("name", FORMULAS)
def test_values_match_a_loop(name):
    draw = Draws(name)
    x, y = draw.distinct(2, 3, 4), draw.distinct(2, 4)
    result = function_of(ndops.op_class(name))(x, y, (0, -1))
    for i, j, k in np.ndindex(x.shape):
        assert_allclose(result[i, j, k], FORMULAS[name](x[i, j, k], y[i, k]))


@pytest.mark.parametrize("shape", [(3, 2), (6,), (2,)])
def test_y_must_have_the_sizes_of_the_named_axes(shape):
    with pytest.raises(ndops.OpError, match=r"y must have shape \(2, 3\)"):
        legacy.broadcast_add(np.ones((2, 3, 4)), np.ones(shape), (0, 1))
    with pytest.raises(ndops.OpError, match=r"y must have shape \(2, 3\)"):
        legacy.broadcast_add(
            ndops.Graph().constant("x", np.ones((2, 3, 4))), np.ones(shape), (0, 1)
        )
