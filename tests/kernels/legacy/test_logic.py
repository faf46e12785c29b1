import numpy as np

from ndops import legacy, ops
from tests.support.draws import Draws

DIFFERENCES = dict.fromkeys(
    ["eps", "not"],
    (
        "ND4J's Java class ignores `y` and runs a kernel of one input. ndops agrees with the"
        " C++ kernel that was written for this op."
    ),
)


def samples():
    draw = Draws("legacy logic")
    for op in (ops.AndPairwise, ops.OrPairwise, ops.XorPairwise):
        yield op(np.array([[0, 0], [1.5, -2]]), np.array([[0, 3], [0, 0.5]]))
        yield op(draw.booleans(8), draw.booleans(8))
        yield op(np.int32([2, 2, 0, 1]), np.int32([2, 0, 2, 1]), false_value=2)
    for op in (ops.NotPairwise, ops.EpsPairwise):
        yield op(np.array([[0, 1], [1, 2]], float), np.array([[0, 1 + 1e-13], [1 + 1e-9, 3]]))
        yield op(np.float32([1, 0, -2]), np.float32([1, 4, 2]))
        yield op(draw.integers(0, 2, 2, 3), draw.integers(0, 2, 2, 3))
    yield ops.BoolNot(draw.booleans(2, 3))
    yield ops.BoolNot(np.float32([0, 0.5, -1]))
    yield ops.BoolNot(np.int32([[0], [7]]))


def test_truth_tables_with_any_value_for_false():
    x, y = [5, 5, 0, 0], [5, 1, 5, 1]
    assert legacy.and_pairwise(x, y, false_value=5).tolist() == [False, False, False, True]
    assert legacy.or_pairwise(x, y, false_value=5).tolist() == [False, True, True, True]
    assert legacy.xor_pairwise(x, y, false_value=5).tolist() == [False, True, True, False]


def test_not_compares_values_and_bool_not_negates():
    assert legacy.not_pairwise([1, 2], [2, 2]).tolist() == [True, False]
    assert legacy.bool_not([0.0, -0.0, np.nan]).tolist() == [True, True, False]


def test_eps_neither_wraps_round_nor_warns():
    assert legacy.eps_pairwise(np.int8([-128, 3]), np.int8([127, 3])).tolist() == [False, True]
    near = legacy.eps_pairwise([1e-13, 1e-11, np.inf, 1e308], [0, 0, np.inf, -1e308])
    assert near.tolist() == [True, False, False, False]
