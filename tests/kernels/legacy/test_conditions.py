import math

import numpy as np
import pytest

from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

# Each condition, with a value of 1 and an eps of 0.25.
CONDITIONS = {
    "eps_equal": lambda x: abs(x - 1) <= 0.25,
    "eps_not_equal": lambda x: abs(x - 1) > 0.25,
    "less": lambda x: x < 1,
    "greater": lambda x: x > 1,
    "less_equal": lambda x: x <= 1,
    "greater_equal": lambda x: x >= 1,
    "abs_less": lambda x: abs(x) < 1,
    "abs_greater": lambda x: abs(x) > 1,
    "infinite": math.isinf,
    "nan": math.isnan,
    "equal": lambda x: x == 1,
    "not_equal": lambda x: x != 1,
    "abs_greater_equal": lambda x: abs(x) >= 1,
    "abs_less_equal": lambda x: abs(x) <= 1,
    "finite": math.isfinite,
    "not_finite": lambda x: not math.isfinite(x),
}
CHANGES_NOTHING = {"cas.y": "It counts where it is not finite, and the samples are finite."}


def options_for(condition):
    if condition in ("infinite", "nan", "finite", "not_finite"):
        return {}
    return {"value": 1, "eps": 0.25} if condition.startswith("eps_") else {"value": 1}


VALUES = [-2, -1, 0, 1, 1.125, 3, math.inf, math.nan]
DIFFERENCES = {
    "cas": (
        'With `y`, ND4J tests `x` for "abs_greater_equal", "abs_less_equal" and "finite", and'
        ' `y` for every other condition; ndops always tests `y`. ND4J also mishandles "finite"'
        ' and "not_finite", which here mean what they do in `match_condition`.'
    ),
    "car": (
        'ND4J mishandles "finite" and "not_finite", which here mean what they do in'
        " `match_condition`."
    ),
}
HIDES_NAN = {"cas": "It tests a condition, which a NaN fails, as in ND4J."}


def samples():
    draw = Draws("conditions")
    for condition in CONDITIONS:
        yield ops.MatchConditionTransform(np.array(VALUES), condition, **options_for(condition))
    yield ops.MatchConditionTransform(draw.integers(0, 5, 2, 3), "greater", value=2)
    for op in (ops.MatchCondition, ops.FirstIndex, ops.LastIndex):
        yield op(draw.distinct(3, 4), "greater", 1, value=0.5)
        yield op(draw.distinct(2, 3, 2, dtype=np.float32), "abs_less", (0, 2), value=0.7)
        yield op(draw.integers(0, 3, 2, 4), "equal", value=1)
        yield op(draw.distinct(3, 2), "eps_equal", 0, value=0.5, eps=0.2, keepdims=True)
        yield op(draw.distinct(4), "nan")
    yield ops.CompareAndSet(draw.distinct(2, 3), "less", replacement=9)
    yield ops.CompareAndSet(draw.integers(-4, 5, 6), "abs_greater_equal", value=2, replacement=-7)
    for op in (ops.CompareAndSet, ops.CompareAndReplace):
        for shape, dtype, condition, options in [
            ((2, 3), np.float64, "greater", {}),
            ((5,), np.float32, "eps_not_equal", {"value": 0.25, "eps": 0.2}),
            ((2, 2, 2), np.float64, "abs_less", {"value": 0.5}),
        ]:
            x, y = (draw.distinct(*shape, dtype=dtype) for _ in range(2))
            yield op(x=x, y=y, condition=condition, **options)
    yield ops.CompareAndReplace(np.array([1, 2, 3]), np.array([7, 8, 9]), "equal", value=2)
    yield differs(
        ops.CompareAndSet(np.array([0.5, 4]), "abs_less_equal", np.array([3, 0.25]), value=1)
    )


@pytest.mark.parametrize("condition", CONDITIONS)
def test_every_op_applies_the_condition(condition):
    passes = [CONDITIONS[condition](value) for value in VALUES]
    found = [at for at, passed in enumerate(passes) if passed]
    assert (
        legacy.match_condition_transform(VALUES, condition, **options_for(condition)).tolist()
        == passes
    )
    assert legacy.match_condition(VALUES, condition, **options_for(condition)) == len(found)
    assert legacy.first_index(VALUES, condition, **options_for(condition)) == found[0]
    assert legacy.last_index(VALUES, condition, **options_for(condition)) == found[-1]
    replaced = legacy.compare_and_set(VALUES, condition, replacement=9, **options_for(condition))
    assert (replaced == 9).tolist() == passes
    assert (
        legacy.compare_and_set(9, condition, VALUES, **options_for(condition)) != 9
    ).tolist() == passes
    assert (
        legacy.compare_and_replace(VALUES, 9, condition, **options_for(condition)) == 9
    ).tolist() == passes


def test_several_axes_are_counted_through_in_c_order():
    x = np.zeros((2, 3, 4))
    x[0, 1, 2] = x[1, 1, 3] = x[1, 2, 0] = 1
    assert legacy.first_index(x, "greater", (0, -1)).tolist() == [-1, 2, 4]
    assert legacy.last_index(x, "greater", (0, -1), keepdims=True).tolist() == [[[-1], [7], [4]]]


def test_empty_and_scalar_tensors():
    assert legacy.first_index(np.zeros((2, 0)), "finite", 1).tolist() == [-1, -1]
    assert legacy.match_condition(np.zeros((2, 0)), "finite", 1).tolist() == [0, 0]
    assert legacy.last_index(3.0, "greater").tolist() == 0


def test_integers_are_compared_with_the_exact_value():
    assert legacy.match_condition(np.int32([1, 2, 3]), "greater_equal", value=2.5) == 1
