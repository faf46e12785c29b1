import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, base, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "sequence_mask": "The mask has `max_length` steps. ND4J's grows to hold the longest, as "
    "`grow=True` and calls by slot still do.",
    "fill_as": "A value given as a tensor fills the result. ND4J then returns `x`.",
}
CHANGES_NOTHING = {
    "sequence_mask.grow": "Without a max_length, the mask holds the longest sequence anyway.",
}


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
    yield ops.Create((2, 3))
    yield ops.Create((4,), dtype=np.int64)
    yield ops.Create((1, 2, 2), dtype=np.bool_)
    yield ops.Fill((2, 3), 1.5)
    yield ops.Fill((4,), 7)
    yield ops.Fill((1, 2), np.float64(0.1))
    draw = Draws("fill_as")
    yield ops.FillLike(draw.normal(2, 3), 1.5)
    yield ops.FillLike(draw.normal(4, dtype=np.float32), -2)
    yield ops.FillLike(draw.integers(0, 9, 2, 2), 7)
    yield differs(ops.FillLike(draw.normal(3), np.float64(4)))
    yield ops.Linspace(0.0, 1.0, 5)
    yield ops.Linspace(2.0, -1.0, 4, dtype=np.float64)
    yield ops.Linspace(np.float64(1), np.float64(2), 3)
    yield ops.Linspace(3.0, 9.0, 1)
    yield ops.Linspace(np.int32(-5), np.int32(5), 4)
    yield ops.SequenceMask(np.int32([1, 3, 2]))
    yield ops.SequenceMask(np.int64([[0, 2], [1, 4]]), 5, dtype=np.float32, grow=True)
    yield ops.SequenceMask(np.int32([3, 1]), 2, dtype=np.int32, grow=True)
    yield differs(ops.SequenceMask(np.int32([3, 1]), 2))


@pytest.mark.parametrize(
    "bounds", [(5,), (2, 9, 3), (9, 2, -3), (-7, -1, 4), (3, 3), (2**40, 2**40 + 2)]
)
def test_range_of_integers_is_pythons(bounds):
    assert base.range(*bounds).tolist() == list(range(*bounds))


def test_range_takes_its_dtype_from_its_bounds():
    dtypes = [base.range(bound).dtype for bound in (3, 3.0, np.float64(3), np.array(3, np.int8))]
    assert dtypes == [np.int32, np.float32, np.float64, np.int8]


def test_range_refuses_a_step_that_leads_nowhere():
    with pytest.raises(OpError, match="does not lead"):
        base.range(0, 3, 0)


@pytest.mark.parametrize("bounds", [(3, 2), (-1,), (0, 3, -1), (0.5, 0.25, 2.0), (2, 2, 0)])
def test_a_range_that_starts_past_its_stop_is_empty(bounds):
    assert base.range(*bounds).shape == (0,)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_onehot_picks_rows_of_the_identity(axis):
    indices = np.array([[0, 2], [1, 1]])
    expected = np.moveaxis(np.eye(3)[indices], -1, axis) * 5 - 1
    assert_array_equal(base.onehot(indices, 3, 4, -1, axis=axis), expected)


def test_zeros_and_ones_like():
    assert_array_equal(base.zeros_like(np.int8([[3, 4]])), np.int8([[0, 0]]), strict=True)
    assert_array_equal(base.ones_like([3, 4], dtype=bool), np.array([True, True]), strict=True)


def test_create_and_fill():
    assert_array_equal(base.create((2, 0)), np.zeros((2, 0), np.float32), strict=True)
    assert_array_equal(base.fill((2,), 3), np.int32([3, 3]), strict=True)
    assert_array_equal(base.fill((1,), 2**40), np.int64([2**40]), strict=True)
    assert_array_equal(base.fill((), np.True_), np.array(True), strict=True)
    assert_array_equal(base.fill_like(np.int8([1, 2]), np.float64(4)), np.int8([4, 4]), strict=True)


@pytest.mark.parametrize("num", [0, 1, 2, 7])
def test_linspace_takes_equal_steps(num):
    expected = [2 - 3 * at / max(num - 1, 1) for at in range(num)]
    assert_allclose(base.linspace(2, -1, num, dtype=np.float64), expected, atol=1e-15)


def test_gradients_of_values_and_bounds():
    check_gradient(lambda value: base.fill((2, 3), value), 1.5)
    check_gradient(lambda value: base.fill_like(np.zeros(3), value), 1.5)
    check_gradient(lambda start, stop: base.linspace(start, stop, 4), 1.0, 3.0)


@pytest.mark.parametrize(("max_length", "steps"), [(None, 3), (2, 2), (0, 0), (5, 5)])
def test_sequence_mask_matches_a_loop(max_length, steps):
    expected = [[step < length for step in range(steps)] for length in (0, 3, 1)]
    assert base.sequence_mask([0, 3, 1], max_length).tolist() == expected


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.fill((-1,), 0), "negative"),
        (lambda: base.linspace(0, 1, -1), "negative"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
