import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    yield ops.Range(1, 8, 3)
    yield ops.Range(0.5, 2.0, 0.25)
    yield ops.Range(np.float64(3), np.float64(-4), np.float64(-2))
    yield ops.Range(0, 3, dtype=np.int64)
    yield ops.Onehot(np.int32([0, 2, -1]), 3)
    yield ops.Onehot(np.int64([[1, 0]]), 2, 5.0, -1.0, axis=0, dtype=np.float64)
    yield ops.Onehot(np.int32([1, 3]), 4, dtype=np.int32)
    for cls in (ops.ZerosLike, ops.OnesLike):
        draw = Draws(cls.op_name)
        yield cls(draw.normal(2, 3))
        yield cls(draw.integers(0, 9, 3))
        yield cls(draw.normal(2, dtype=np.float32), dtype=np.int64)


@pytest.mark.parametrize(
    "bounds", [(5,), (2, 9, 3), (9, 2, -3), (-7, -1, 4), (3, 3), (2**40, 2**40 + 2)]
)
def test_range_of_integers_is_pythons(bounds):
    assert base.range(*bounds).tolist() == list(range(*bounds))


def test_range_takes_its_dtype_from_its_bounds():
    dtypes = [base.range(bound).dtype for bound in (3, 3.0, np.float64(3), np.array(3, np.int8))]
    assert dtypes == [np.int32, np.float32, np.float64, np.int8]


@pytest.mark.parametrize("bounds", [(0, 3, 0), (3, 0, 1)])
def test_range_refuses_a_step_that_leads_nowhere(bounds):
    with pytest.raises(OpError, match="does not lead"):
        base.range(*bounds)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_onehot_picks_rows_of_the_identity(axis):
    indices = np.array([[0, 2], [1, 1]])
    expected = np.moveaxis(np.eye(3)[indices], -1, axis) * 5 - 1
    assert_array_equal(base.onehot(indices, 3, 4, -1, axis=axis), expected)


def test_zeros_and_ones_like():
    assert_array_equal(base.zeros_like(np.int8([[3, 4]])), np.int8([[0, 0]]), strict=True)
    assert_array_equal(base.ones_like([3, 4], dtype=bool), np.array([True, True]), strict=True)
