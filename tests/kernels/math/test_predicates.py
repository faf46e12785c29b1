import math as reference

import numpy as np
import pytest

from ndops import math, ops
from tests.support.draws import Draws

VALUES = [1.5, np.inf, -np.inf, np.nan, 0.0, -2.0]
HIDES_NAN = {"replace_nans": "That is what it is for."}


def samples():
    for cls in (ops.Isfinite, ops.Isinf, ops.Isnan):
        yield cls(np.reshape(VALUES, (2, 3)))
        yield cls(np.float32(VALUES[::-1]))
        yield cls(np.int32([0, 7]))
    yield ops.ReplaceNans(np.array([[1.0, np.nan], [np.nan, -2.0]]), 0.5)
    yield ops.ReplaceNans(np.float32([np.nan, 3]))
    yield ops.ReplaceNans(Draws("replace_nans").integers(0, 9, 3), 4)
    for cls in (ops.IsNonDecreasing, ops.IsStrictlyIncreasing, ops.IsNumericTensor):
        yield cls(np.array([[1.0, 2.0], [3.0, 4.0]]))
        yield cls(np.int32([1, 2, 2]))
        yield cls(np.float32([1, 3, 2]))
        yield cls(np.array([False, True]))


@pytest.mark.parametrize("name", ["isfinite", "isinf", "isnan"])
def test_classes_are_the_standard_librarys(name):
    assert getattr(math, name)(VALUES).tolist() == list(map(getattr(reference, name), VALUES))


def test_replace_nans_leaves_infinities():
    assert math.replace_nans(VALUES, 7).tolist() == [1.5, np.inf, -np.inf, 7, 0, -2]


@pytest.mark.parametrize("x", [[], [3], [1, 2, 2], [[1, 2], [3, 4]], [[1, 3], [2, 4]]])
def test_order_is_that_of_the_flattened_tensor(x):
    flat = np.ravel(x).tolist()
    assert math.is_non_decreasing(np.uint8(x)) == (flat == sorted(flat))
    assert math.is_strictly_increasing(np.uint8(x)) == (flat == sorted(set(flat)))


def test_is_numeric_tensor():
    verdicts = [math.is_numeric_tensor(x).item() for x in ([1], [1.0], [True], ["1"])]
    assert verdicts == [True, True, False, False]
