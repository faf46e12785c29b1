import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.samples import function_of

FORMULAS = {
    "max_pairwise": max,
    "min_pairwise": min,
    "amax_pairwise": lambda x, y: max(y, x, key=abs),
    "amin_pairwise": lambda x, y: min(y, x, key=abs),
    "pow_pairwise": math.pow,
    "remainder": math.remainder,
    "RelativeError": lambda x, y: abs(x - y) / (abs(x) + abs(y)),
}
DIFFERENCES = dict.fromkeys(
    ["RelativeError", "BinaryRelativeError", "BinaryMinimalRelativeError"],
    (
        "ND4J's Java class carries the number of another kernel. ndops agrees with the C++"
        " kernel that was written for this op."
    ),
)
GRADIENT_WRONG_WHEN_EXTREME = {
    "RelativeError": "Where one side dwarfs the other, the slope is the difference of the result "
    "from 1."
}


def samples():
    for name in FORMULAS:
        draw, op = Draws(name), ndops.op_class(name)
        yield op(draw.positive(2, 3), draw.distinct(2, 3) * 4)
        yield op(draw.positive(4, dtype=np.float32), np.float32([2, -1, 3, 1]))
        if name == "RelativeError":
            yield op(draw.positive(2, 1, 2), draw.positive(2, 1, 2))
        else:
            yield op(np.int32([[2, -6], [7, -3]]), np.int32([[4, 4], [2, 3]]))
    x, y = np.array([[1, 2, 0.01], [-1, 4, 0.5]]), np.array([[1.125, 1, 0.03], [1, 4.25, 0.25]])
    for first, second, threshold in [
        (x, y, 0.1),
        (np.float32(x[0]), np.float32(y[0]), 0.4),
        (x.T, y.T, 0),
    ]:
        yield ops.BinaryRelativeError(first, second, threshold=threshold)
        yield ops.BinaryMinimalRelativeError(first, second, threshold=threshold, min_difference=0.2)


@pytest.mark.parametrize("name", FORMULAS)
def test_values_match_python(name):
    x, y = [-3.0, -2.0, 0.5, 2.0, 7.0], [-2.0, 1.0, 4.0]
    result = function_of(ndops.op_class(name))(np.array(x)[:, None], y)
    assert_allclose(result, [[FORMULAS[name](first, second) for second in y] for first in x])


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float64])
@pytest.mark.parametrize("y", [-128, -4, 1, 3, 6, 127])
def test_remainder_takes_the_even_multiple_in_a_tie(dtype, y):
    x = range(-128, 128)
    result = legacy.remainder_pairwise(np.array(x, dtype), y)
    assert result.tolist() == [math.remainder(dividend, y) for dividend in x]


def test_remainder_is_exact_at_the_extremes():
    x, y = [1e300, 1.7e308, 5.0, 0.3], [7.0, 1e308, math.inf, 0.1]
    assert legacy.remainder_pairwise(x, y).tolist() == list(map(math.remainder, x, y))


def test_the_lowest_integer_is_furthest_from_zero():
    assert legacy.amax_pairwise(np.int8(-128), np.int8(127)) == -128


def test_flags_follow_their_thresholds():
    x, y = [0.0, 1.0, 3.0, 0.003], [0.0, 1.1, 1.0, 0.001]
    assert legacy.binary_relative_error(x, y).tolist() == [0, 1, 1, 1]
    assert legacy.binary_relative_error(x, y, threshold=0.1).tolist() == [0, 0, 1, 1]
    flags = legacy.binary_minimal_relative_error(x, y, threshold=0.1, min_difference=0.01)
    assert flags.tolist() == [0, 0, 1, 0]
