import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws

COMBINE = {
    "none": lambda _, new: new,
    "add": operator.add,
    "mul": operator.mul,
    "max": max,
    "min": min,
}


def samples():
    draw = Draws("gather_elements")
    yield ops.GatherElements(draw.normal(3, 4), draw.integers(-4, 4, 3, 5), axis=1)
    yield ops.GatherElements(draw.normal(3, 2, 4), draw.integers(0, 3, 2, 2, 3))
    yield ops.GatherElements(draw.integers(0, 9, 4), [3, 0, -1], axis=-1)

    draw = Draws("scatter_elements")
    for reduction in COMBINE:
        values = draw.distinct(2, 3, 4)
        indices = [[0, 2, 0], [-1, 1, 3]]
        yield ops.ScatterElements(
            values[0], indices, values[1, :2, :3], axis=1, reduction=reduction
        )


def places(indices, axis):
    for own in np.ndindex(indices.shape):
        place = list(own)
        place[axis] = indices[own]
        yield own, tuple(place)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("reduction", COMBINE)
def test_against_a_plain_loop(axis, reduction):
    draw = Draws("elements")
    x, indices, updates = draw.normal(3, 4, 3), draw.integers(-3, 3, 2, 3, 3), draw.normal(2, 3, 3)
    picked, written = np.empty_like(updates), x.copy()
    for own, place in places(indices, axis):
        picked[own] = x[place]
        written[place] = COMBINE[reduction](written[place], updates[own])
    assert_array_equal(base.gather_elements(x, indices, axis=axis), picked)
    assert_allclose(
        base.scatter_elements(x, indices, updates, axis=axis, reduction=reduction), written
    )


@pytest.mark.parametrize(
    ("indices", "message"),
    [
        ([[3]], "holds 3"),
        ([[-4]], "holds -4"),
        ([0], "indices.ndim == x.ndim"),
        ([[0]] * 3, "indices_fit_x"),
    ],
)
def test_bad_indices(indices, message):
    with pytest.raises(OpError, match=message):
        base.gather_elements(np.ones((2, 3)), indices, axis=1)
