import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, math, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "argamin": "The first element counts by its absolute value too. ND4J keeps its sign."
}
HIDES_NAN = {"ismax": "It marks the NaN as the greatest element."}


def samples():
    draw = Draws("argmax")
    yield ops.Argmax(draw.distinct(2, 3), -1)
    yield ops.Argmax(draw.distinct(2, 3, 2, dtype=np.float32), (0, 2), keepdims=True)
    yield ops.Argmax(draw.integers(0, 99, 5), dtype=np.int32)
    for cls in (ops.Argmin, ops.ArgmaxAbs, ops.ArgminAbs):
        draw = Draws(cls.op_name)
        yield cls(np.array([[2, -3, 0.5], [1, -0.5, 4]]), -1)
        yield cls(
            draw.positive(2, 3, 2, dtype=np.float32) * np.float32([1, -1]), (0, 2), keepdims=True
        )
        yield cls(np.int32([57, -8, 47, -17, -71]), dtype=np.int32)
    yield ops.ArgmaxAbs(np.array([[-9.0, 1, 2], [3, 1, 2]]), 1)
    yield differs(ops.ArgminAbs(np.array([[-9.0, 1, 2], [3, 1, 2]]), 1))
    draw = Draws("ismax")
    yield ops.IsMax(draw.distinct(2, 3), axis=1)
    yield ops.IsMax(draw.distinct(2, 3, 2, dtype=np.float32), axis=(0, 2))
    yield ops.IsMax(np.int32([1, 7, 7, 2]))
    yield ops.IsMax(draw.distinct(3, 2))


def test_argmax_is_numpys_and_merges_several_axes():
    x = Draws("searched").integers(0, 4, 2, 3, 4)
    assert_array_equal(math.argmax(x, -2), x.argmax(1))
    assert math.argmax(x) == x.argmax()
    assert math.argmax(x, (0, 2)).tolist() == [x[:, row].argmax() for row in range(3)]


def test_argmax_refuses_an_empty_axis():
    with pytest.raises(OpError, match="empty axis"):
        math.argmax(np.zeros((2, 0)), 1)


def test_the_other_searches_are_numpys():
    x = Draws("searched").integers(-4, 4, 3, 5)
    assert_array_equal(math.argmin(x, 1), x.argmin(1))
    assert_array_equal(math.argmax_abs(x, 0), abs(x).argmax(0))
    assert_array_equal(math.argmin_abs(x, 1), abs(x).argmin(1))
    assert_array_equal(math.is_max(x, axis=1), np.eye(5, dtype=x.dtype)[x.argmax(1)], strict=True)


def test_the_lowest_integer_has_the_greatest_absolute_value():
    assert math.argmax_abs(np.int8([127, -128])) == 1
    assert math.argmin_abs(np.int8([-128, 127])) == 1


def test_keepdims_holds_over_all_axes():
    assert math.argmax([[1, 5], [3, 4]], keepdims=True).tolist() == [[1]]
