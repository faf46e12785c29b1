"""No call by name loses digits to a dtype in silence."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import Graph, OpError, base, bitwise, cnn, image, legacy, linalg, math, nn, ops, random

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64]
FLOATS = [np.float16, np.float32, np.float64]
BYTES = np.uint8([[200, 100], [250, 90]])
TIMES = np.int64([1_700_000_001, 1_700_000_002, 1_700_000_006])
WHOLE = np.int32([1, 2])


def both_ways(function, *arrays):
    """The result on arrays, which a graph must give too, in the dtype that it declares."""
    graph = Graph()
    feeds = {graph.placeholder(f"x{at}", x.shape, x.dtype): x for at, x in enumerate(arrays)}
    output, eager = function(*feeds), function(*arrays)
    assert output.dtype == eager.dtype
    assert_array_equal(output.eval(feeds), eager, strict=True)
    return eager


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.uint64, np.float32])
@pytest.mark.parametrize(
    "formula", [lambda x: x / 255, lambda x: 3 / x, lambda x: x / x, lambda x: x / [2, 4]]
)
def test_slash_is_true_division(formula, dtype):
    x = np.array([3, 1], dtype)
    assert_allclose(formula(Graph().constant("x", x)).eval(), formula(x), rtol=1e-6)


def test_slash_keeps_a_floats_dtype_and_adds_one_node():
    graph = Graph()
    x, count = graph.placeholder("x", (2,)), graph.placeholder("count", (), np.int64)
    for quotient in (x / count, count / x, count / np.float32(2)):
        assert (type(quotient.op), quotient.dtype) == (ops.Divide, np.float32)
    assert (x / count).op.arguments == {"x": x, "y": count}
    assert (count / count).dtype == np.float64
    assert math.divide(np.int8(-7), 2) == -3


@pytest.mark.parametrize("kind", [INTEGERS, FLOATS])
def test_operands_of_one_kind_take_numpys_dtype(kind):
    for first, second in itertools.product(kind, kind):
        x, y = np.array([1], first), np.array([2], second)
        assert_array_equal(math.subtract(x, y), x - y, strict=True)
        assert base.concat([x, y]).dtype == ops.Add(x, y).output_specs()[0].dtype == (x + y).dtype


def test_the_two_16_bit_floats_meet_in_float32():
    x, y = np.float16([1025]), np.array([1e30], ml_dtypes.bfloat16)
    assert math.add(x, y).dtype == math.add(y, x).dtype == np.float32


def test_uint64_beside_a_signed_integer_is_compared_but_not_computed_with():
    huge, signed = np.uint64([2**63]), np.int8([-1])
    assert both_ways(math.less, signed, huge).all() and math.add(1, 2**63) == 2**63 + 1
    for x, y in ((huge, signed), (signed, huge)):
        with pytest.raises(OpError, match="no integer dtype holds int8 and uint64"):
            math.add(x, y)


@pytest.mark.parametrize(
    "product",
    [
        lambda x, y: linalg.batched_gemm((x,), (y,))[0],
        lambda x, y: nn.embedding_lookup(x, [1], (y,))[0] * x,
    ],
)
def test_tensors_in_lists_of_their_own_widen_too(product):
    found = both_ways(product, np.float16([[1000]]), np.float32([[1e-8]]))
    assert_allclose(found, np.float32([[1e-5]]), rtol=1e-6, strict=True)


def test_the_number_of_a_scalar_op_does_not_widen_the_tensor():
    assert both_ways(legacy.add_scalar, np.float32([1]), np.array(2.0)).dtype == np.float32


def test_integer_weights_do_not_wrap_in_a_bin():
    assert_array_equal(base.bincount([0, 0], np.uint8([200, 55])), np.uint8([255]), strict=True)
    with pytest.raises(OpError, match="256 is out of bounds"):
        base.bincount([0, 0], np.uint8([200, 56]))


def test_a_rotation_keeps_the_width_of_what_it_rotates():
    found = both_ways(bitwise.rotate_left, np.uint8([129, 129]), np.int64([1, -1]))
    assert_array_equal(found, np.uint8([3, 192]), strict=True)


@pytest.mark.parametrize(
    "x", [BYTES, BYTES > 95, BYTES.astype(np.int8)], ids=lambda x: x.dtype.name
)
@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (math.reduce_sum, np.sum),
        (math.reduce_prod, np.prod),
        (linalg.trace, np.trace),
        (legacy.asum, lambda x: abs(x).sum()),
        (lambda x: base.cumsum(x, 0), lambda x: x.cumsum(0)),
        (lambda x: base.cumprod(x, 0), lambda x: x.cumprod(0)),
        (lambda x: math.merge_add((x, x)), lambda x: np.sum([x, x], 0)),
        (lambda x: base.segment_sum(x, [0, 0]), lambda x: x.sum(0)[None]),
        (lambda x: base.segment_prod(x, [0, 0]), lambda x: x.prod(0)[None]),
        (lambda x: base.unsorted_segment_sum(x, [0, 0], 1), lambda x: x.sum(0)[None]),
        (lambda x: base.unsorted_segment_prod(x, [0, 0], 1), lambda x: x.prod(0)[None]),
        (lambda x: math.sufficient_statistics(x, 0).sums, lambda x: x.sum(0)),
    ],
)
def test_totals_widen_as_numpys(ours, numpys, x):
    assert_array_equal(both_ways(ours, x), numpys(x), strict=True)


@pytest.mark.parametrize("total", [math.reduce_sum, math.reduce_prod, base.cumsum, base.cumprod])
def test_a_total_beyond_64_bits_is_refused_unless_a_dtype_is_named(total):
    x = np.int64([2**62, 2**62])
    with pytest.raises(OpError, match="out of bounds for int64"):
        total(x)
    assert total(x, dtype=np.int64).flat[-1] <= 0 < 2**63 <= total(x, dtype=np.float64).flat[-1]


def test_a_variables_sum_works_in_the_dtype_that_it_is_given():
    x = Graph().constant("x", BYTES)
    assert_array_equal(x.sum(dtype=np.uint8).eval(), BYTES.sum(dtype=np.uint8), strict=True)


def test_a_total_that_fits_is_exact_though_a_step_overflows():
    assert math.reduce_sum(np.int64([2**63 - 1, 2**62, -(2**62)])) == 2**63 - 1
    assert math.reduce_prod(np.int64([2**62] * 40 + [0])) == 0


def test_a_total_in_a_wider_float_has_a_gradient():
    graph = Graph()
    x = graph.variable("x", np.float16([60000, 60000]))
    total = math.reduce_sum(x, dtype=np.float32)
    assert_array_equal(total.eval(), np.float32(120000), strict=True)
    assert_array_equal(graph.gradients({}, total, [x])["x"], np.float16([1, 1]), strict=True)


@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (math.reduce_mean, np.mean),
        (math.reduce_variance, np.var),
        (math.reduce_stdev, np.std),
        (math.reduce_norm1, np.sum),
        (math.reduce_norm2, np.linalg.norm),
        (lambda x: math.moments(x).variance, np.var),
        (lambda x: math.dot(x, [1, -1, 0]), lambda x: -1),
        (lambda x: math.manhattan_distance(x, x + 1), lambda x: 3),
        (lambda x: math.merge_avg((x, x + 1)), lambda x: x + 0.5),
        (lambda x: base.segment_mean(x, [0, 0, 0]), lambda x: [x.mean()]),
    ],
)
def test_statistics_of_timestamps_keep_their_digits(ours, numpys):
    assert_allclose(both_ways(ours, TIMES), numpys(TIMES), rtol=1e-14)


@pytest.mark.parametrize(
    "bounds",
    [
        (1.7e9, 1.7e9 + 2, 0.5),
        (2.0**24 - 2, 2.0**24 + 4, 1),
        (1e6, 1e6 + 0.35, 0.1),
        (TIMES[0], TIMES[2], 0.5),
        (np.int8(0), np.int64(300), 1),
    ],
)
def test_a_range_is_as_wide_as_its_numbers_need(bounds):
    assert_allclose(base.range(*bounds), np.arange(*map(float, bounds)), rtol=1e-15)
    expected = np.linspace(*map(float, bounds[:2]), 9)
    assert_allclose(base.linspace(*bounds[:2], 9), expected, rtol=1e-15)


def test_small_ranges_stay_narrow():
    assert base.range(5).dtype == np.int32
    assert base.range(0, 1, 0.1).dtype == base.range(1e6).dtype == np.float32
    assert base.linspace(-3, 3, 50).dtype == base.linspace(2, 2, 1).dtype == np.float32


@pytest.mark.parametrize(
    "call",
    [
        lambda value: linalg.matmul(WHOLE, WHOLE, alpha=value),
        lambda value: nn.pad(WHOLE, [[1, 1]], value=value),
        lambda value: nn.relu(WHOLE, cutoff=value),
        lambda value: nn.relu6(WHOLE, cutoff=value),
        lambda value: math.clip_by_value(WHOLE, value, 9),
        lambda value: math.clip_by_value(WHOLE, -np.inf, value),
        lambda value: math.sufficient_statistics(WHOLE, 0, shift=value),
        lambda value: base.fill_like(WHOLE, value),
        lambda value: base.onehot(WHOLE, 3, value, dtype=np.int32),
        lambda value: random.uniform([2], value, 9, dtype=np.int32),
        lambda value: cnn.im2col(WHOLE.reshape(1, 1, 1, 2), 1, padding=1, pad_value=value),
        lambda value: image.crop_and_resize(
            WHOLE.reshape(1, 1, 2, 1), [[0, 0, 2, 2]], [0], (2, 2), extrapolation_value=value
        ),
    ],
)
def test_a_fractional_option_beside_integers_is_refused(call):
    call(2.0)
    with pytest.raises(OpError, match=r"is 2\.5, and int\d+ holds no fraction"):
        call(2.5)


def test_a_product_of_integers_takes_a_fraction_in_a_float_dtype():
    assert both_ways(lambda x: linalg.matmul(x, x, alpha=0.5, dtype=np.float32), WHOLE) == 2.5
