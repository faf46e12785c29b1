import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from ndops import OpError, math, ops
from tests.support.derivatives import gradient
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "reduce_logsumexp": "Each result is scaled by its own greatest element. ND4J scales all by the "
    "tensor's greatest, so those far below it underflow.",
}
NOT_CHECKED_WHEN_LONG = {
    "reduce_prod": "A product of so many factors leaves every range on the way."
}


def samples():
    for cls in (ops.ReduceSum, ops.ReduceMean, ops.ReduceMax, ops.ReduceMin, ops.ReduceProd):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3, 2), (0, -1))
        yield cls(draw.distinct(2, 3, dtype=np.float32), 1, keepdims=True)
        yield cls(draw.distinct(4))
    draw = Draws("reduce_logsumexp")
    yield ops.ReduceLogsumexp(draw.normal(2, 3, 2), (0, -1))
    yield ops.ReduceLogsumexp(draw.normal(2, 3, dtype=np.float32), 1, keepdims=True)
    yield ops.ReduceLogsumexp(draw.normal(4))
    yield differs(ops.ReduceLogsumexp(np.array([[0.0, 1], [1000, 1001]]), 1))


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (math.reduce_sum, np.sum),
        (math.reduce_mean, np.mean),
        (math.reduce_max, np.max),
        (math.reduce_min, np.min),
        (math.reduce_prod, np.prod),
    ],
)
def test_reductions_are_numpys(function, reference, axis, keepdims):
    x = Draws("reduced").normal(2, 3, 4)
    assert_allclose(
        function(x, axis, keepdims=keepdims), reference(x, axis, keepdims=keepdims), strict=True
    )


def test_dtypes_are_numpys():
    assert math.reduce_sum(np.int8([1, 2])).dtype == np.int64
    assert math.reduce_mean(np.int32([1, 2])).dtype == np.float64


def test_float16_sums_do_not_stall():
    assert math.reduce_sum(np.ones((5000, 2), np.float16), 0).tolist() == [5000, 5000]


def test_reductions_of_nothing():
    nothing = np.zeros((0, 2))
    assert math.reduce_sum(nothing, 0).tolist() == [0, 0]
    assert math.reduce_max(nothing, 0).tolist() == [-np.inf, -np.inf]
    with np.errstate(invalid="ignore"):
        assert np.isnan(math.reduce_mean(nothing))
        assert np.isnan(math.reduce_variance(nothing, 0)).all()


def test_a_vector_keeps_its_axis():
    assert math.reduce_norm1([1.0, -2.0], keepdims=True).tolist() == [3]


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_logsumexp_is_scipys_at_any_scale(axis):
    x = np.array([[0.0, 1], [1000, 1001], [-np.inf, -900]])
    assert_allclose(math.reduce_logsumexp(x, axis), special.logsumexp(x, axis))


def test_logsumexp_of_infinities():
    with np.errstate(divide="ignore"):
        found = math.reduce_logsumexp([[np.inf, 0], [-np.inf, -np.inf]], 1)
        assert found.tolist() == [np.inf, -np.inf]
        assert math.reduce_logsumexp([]) == -np.inf


@pytest.mark.parametrize(("dtype", "level"), [("float16", 6e4), ("float32", -1e9), (float, 1e300)])
def test_the_gradient_of_logsumexp_is_a_softmax_at_any_level(dtype, level):
    x = np.array([[level, level, -np.inf], [0, np.log(3), -np.inf]], dtype)
    found = gradient(lambda x: math.reduce_logsumexp(x, 1), x)
    assert_allclose(found, [[0.5, 0.5, 0], [0.25, 0.75, 0]], rtol=2e-3)


@pytest.mark.parametrize("rows", [1, 100])
@pytest.mark.parametrize("axis", [None, -1])
@pytest.mark.parametrize(
    ("reduce", "fitting", "total", "overflowing", "filler"),
    [
        (math.reduce_sum, [2**62, 2**62 - 1], 2**63 - 1, [2**62, 2**62], 0),
        (math.reduce_sum, [-(2**62), -(2**62)], -(2**63), [-(2**62), -(2**62) - 1], 0),
        (math.reduce_prod, [-(2**32), 2**31], -(2**63), [2**32, 2**31], 1),
    ],
)
def test_integer_totals_are_exact_up_to_the_limit(
    reduce, fitting, total, overflowing, filler, axis, rows
):
    rest = [[filler, filler]] * (rows - 1)
    assert reduce([fitting, *rest], axis).flat[0] == total
    with pytest.raises(OpError, match="out of bounds for int64"):
        reduce([overflowing, *rest], axis)


@pytest.mark.parametrize("dtype", ["int64", ">i8", "uint64"])
@pytest.mark.parametrize("bits", [55, 56, 57, 62])
def test_the_sums_of_128_integers_are_exact_or_refused(dtype, bits):
    limits = np.iinfo(dtype)
    for value in (2**bits - 1, 2**bits, -(2**bits) if limits.min else limits.max - 1):
        x = np.full((1, 128), value, dtype)
        if limits.min <= value * 128 <= limits.max:
            assert math.reduce_sum(x, 1).tolist() == [value * 128]
        else:
            with pytest.raises(OpError, match="out of bounds"):
                math.reduce_sum(x, 1)


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("size", [128, 129, 4095, 4096])
def test_a_sum_of_the_largest_integers_is_exact_or_refused_at_any_size(dtype, size):
    x = np.full(size, np.iinfo(dtype).max, dtype)
    if x.itemsize == 8:
        with pytest.raises(OpError, match="out of bounds"):
            math.reduce_sum(x)
    else:
        total = math.reduce_sum(x)
        assert isinstance(total, np.ndarray) and total.dtype == x.sum().dtype
        assert total.item() == size * np.iinfo(dtype).max


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
@pytest.mark.parametrize("shape", [(3, 4), (1, 1), (0, 3), (3, 0)])
@pytest.mark.parametrize("axis", [0, 1, -1, -2])
def test_the_products_of_a_small_matrix_are_numpys(dtype, shape, axis):
    x = np.random.default_rng(0).integers(-9, 10, shape).astype(dtype)
    np.testing.assert_array_equal(math.reduce_prod(x, axis), x.prod(axis), strict=True)


def test_a_zero_in_one_row_hides_no_overflow_in_another():
    with pytest.raises(OpError, match="out of bounds for int64"):
        math.reduce_prod([[0, 1], [2**32, 2**32]], axis=1)
