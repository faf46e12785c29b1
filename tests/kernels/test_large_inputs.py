"""Kernels take other paths on large inputs. Each must agree with the plain formula."""

import numpy as np
import pytest
from scipy import special

import ndops
from ndops import base, grad, image, linalg, loss, math, nn

FLOATS = pytest.mark.parametrize("dtype", [np.float32, np.float64])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def normal(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def hard(dtype, size=70_000, seed=0):
    """More than a block of ordinary numbers, among which are those on edges."""
    limits, random = np.finfo(dtype), np.random.default_rng(seed)
    below_half = np.nextafter(dtype(0.5), dtype(0))
    edges = [0, np.inf, np.nan, 0.5, 1, 2.5, 6, 30, 200, below_half, 2**limits.nmant + 1]
    edges += [limits.max, limits.max**0.5 * 2, limits.tiny, limits.smallest_subnormal]
    x = normal(size, dtype=dtype, seed=seed) * 3
    x[: 40 * len(edges)] = np.tile(np.outer([1, -1], np.array(edges, dtype)).ravel(), 20)
    return random.permutation(x)


def assert_same(found, wanted, ulps=0):
    """Also in the dtype, in the places of NaN, and in the signs of zeros."""
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    limits = np.finfo(wanted.dtype)
    np.testing.assert_allclose(found, wanted, ulps * limits.eps, ulps * limits.smallest_subnormal)
    zeros = (found == 0) & (wanted == 0)
    np.testing.assert_array_equal(np.signbit(found[zeros]), np.signbit(wanted[zeros]))


def in_small_pieces(function, *arrays):
    pieces = zip(*(np.array_split(x, x.size // 200) for x in arrays), strict=True)
    return np.concatenate([function(*piece) for piece in pieces])


ELEMENTWISE = {
    "relu": nn.relu,
    "relu with a cutoff": lambda x: nn.relu(x, cutoff=-0.5),
    "relu6": nn.relu6,
    "leaky_relu": nn.leaky_relu,
    "steep leaky_relu": lambda x: nn.leaky_relu(x, alpha=3),
    "flat leaky_relu": lambda x: nn.leaky_relu(x, alpha=0),
    "elu": nn.elu,
    "selu": nn.selu,
    "sigmoid": nn.sigmoid,
    "log_sigmoid": nn.log_sigmoid,
    "hard_sigmoid": nn.hard_sigmoid,
    "softplus": nn.softplus,
    "softsign": nn.softsign,
    "swish": nn.swish,
    "mish": nn.mish,
    "rational_tanh": nn.rational_tanh,
    "gelu": nn.gelu,
    "precise_gelu": nn.precise_gelu,
    "sign": math.sign,
    "replace_nans": lambda x: math.replace_nans(x, value=2),
    "divide_no_nan": lambda x: math.divide_no_nan(x + 1, x),
    "select": lambda x: base.select(x > 1, x, -x),
    "leaky_relu_bp": lambda x: grad.leaky_relu_bp(x, x),
    "elu_bp": lambda x: grad.elu_bp(x, x),
}


@FLOATS
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_an_element_does_not_depend_on_the_size_or_on_a_plan(name, dtype):
    function, x = ELEMENTWISE[name], hard(dtype)
    wanted = in_small_pieces(function, x)
    assert_same(function(x), wanted, 2)
    assert_same(function(x.reshape(-1, 100).T), wanted.reshape(-1, 100).T, 2)
    assert_same(function(x[::-1]), wanted[::-1], 2)
    assert_same(ndops.function(lambda x: function(-x))(-x), wanted, 2)


@FLOATS
@pytest.mark.parametrize("bound", [0.0, -0.0, 0.5, np.nan, -np.inf])
@pytest.mark.parametrize("name", ["maximum", "minimum"])
def test_an_extreme_with_one_number(name, bound, dtype):
    x, bound = hard(dtype), dtype(bound)
    for pair in (x, bound), (bound, x):
        np.testing.assert_array_equal(getattr(math, name)(*pair), getattr(np, name)(*pair))
    zeros = np.array([0.0, -0.0] * 5000, dtype)
    assert not np.signbit(math.maximum(zeros, 0)).any()


@FLOATS
@pytest.mark.parametrize("exponent", [*range(-5, 8), 0.5, -0.5, 1.5, 31, np.inf, np.nan])
def test_a_fixed_power(exponent, dtype):
    with_nan = hard(dtype, 5000)
    for x in with_nan, with_nan[~np.isnan(with_nan)], np.abs(normal(5000, dtype=dtype)):
        wanted = np.power(x, dtype(exponent))
        assert_same(math.pow(x, exponent), wanted, 3)
        assert_same(ndops.function(lambda x: math.pow(-x, exponent))(-x), wanted, 3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_round_takes_halves_away_from_zero(dtype):
    x = hard(dtype)
    fraction, whole = np.modf(x)
    assert_same(math.round(x), whole + np.trunc(2 * fraction))


@pytest.mark.parametrize(("ours", "plain"), [(math.floormod, np.remainder), (math.fmod, np.fmod)])
def test_remainders_are_exact(ours, plain):
    x, y = normal(2, 20_000) * np.float32([[1000], [1]])
    x[:4000] = y[:4000] * np.arange(-2000, 2000)
    x[4000:4004] = 0.0, -0.0, 1e-30, -1e-30
    y[np.abs(y) < 0.01] = -0.25
    for divisor in y, np.float32(0.1), np.float32(-3), np.float32(np.inf), np.float32(0):
        assert_same(ours(x, divisor), plain(x, divisor))
    assert_same(ours(x * 1e9, y), plain(x * 1e9, y))
    x, y = hard(np.float32), hard(np.float32, seed=1)
    assert_same(ours(x, y), plain(x, y))


@pytest.mark.parametrize(
    ("ours", "exact", "ulps"),
    [
        (math.erfc, special.erfc, 6),
        (nn.exact_gelu, lambda x: x * special.ndtr(x), 20),
        (lambda x: math.polygamma(1, abs(x)), lambda x: special.polygamma(1, abs(x)), 1),
    ],
)
def test_special_functions_keep_their_digits_far_into_the_tails(ours, exact, ulps):
    for x in hard(np.float32), np.linspace(-15, 15, 100_000, dtype=np.float32):
        found, wanted = ours(x), exact(x.astype(np.float64)).astype(np.float32)
        is_pole = np.isinf(wanted) & (x == 0)
        assert_same(found[~is_pole], wanted[~is_pole], ulps)


def rows_to_order():
    random = np.random.default_rng(0)
    yield normal(3, 5, 700)
    yield normal(1, 32_001)
    yield hard(np.float32, 7000).reshape(7, -1)
    yield hard(np.float64, 7000).reshape(-1, 7).T
    yield np.sort(normal(4, 3000))
    yield random.choice(np.float32([0.0, -0.0, -1]), (9, 1000))
    yield np.where(normal(9, 1000) > 0, np.float32(np.nan), -np.float32(np.nan))
    yield random.integers(-200, 200, (9, 1000))
    yield random.integers(0, 256, (9, 1000), np.uint8)
    yield random.integers(-(2**31), 2**31, (500, 60), np.int32) | np.int32(2**30 - 1)
    yield random.integers(0, 500, (9, 1000), np.uint64) + np.uint64(2**63)


@pytest.mark.parametrize("x", list(rows_to_order()))
def test_of_equal_elements_the_first_comes_first(x):
    descending = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., ::-1]
    np.testing.assert_array_equal(math.argsort(x, descending=True), descending)
    np.testing.assert_array_equal(math.argsort(x.T, axis=0), np.argsort(x.T, 0, kind="stable"))
    for k in 2, 5, 50, x.shape[-1]:
        np.testing.assert_array_equal(nn.top_k(x, k).indices, descending[..., :k])
    values, indices, counts = math.unique_with_counts(x)
    firsts = np.sort(np.unique(x, return_index=True, equal_nan=False)[1])
    np.testing.assert_array_equal(values, x.ravel()[firsts])
    np.testing.assert_array_equal(values[indices], x.ravel())
    np.testing.assert_array_equal(counts, np.bincount(indices))


@FLOATS
@pytest.mark.parametrize("width", [5, 16, 63, 64, 1000, 1024, 2500, 4096, 70_001])
def test_sums_and_norms_of_rows(width, dtype):
    x = np.tile(np.abs(normal(width, dtype=dtype)), (70_000 // width + 3, 1))
    exact = x[0].astype(np.longdouble)
    for found, wanted in [
        (math.reduce_sum(x, -1), exact.sum()),
        (math.reduce_norm2(x, -1), np.sqrt(exact @ exact)),
        (math.dot(x, x + 1, -1), exact @ (exact + 1)),
        (math.reduce_mean(x), exact.mean()),
    ]:
        assert len(np.unique(found)) == 1
        assert_same(found, np.full(found.shape, wanted, dtype), 4)
    for scale in np.finfo(dtype).max ** 0.75, np.finfo(dtype).tiny ** 0.75:
        assert_same(math.reduce_norm2(x * scale, -1), math.reduce_norm2(x, -1) * scale, 8)
    x[0, 0], x[1, 1], x[2, :2] = np.inf, np.nan, (np.inf, -np.inf)
    np.testing.assert_array_equal(math.reduce_sum(x, -1)[:3], [np.inf, np.nan, np.nan])


def test_a_large_sum_that_overflows_follows_errstate():
    with np.errstate(over="raise"), pytest.raises((FloatingPointError, ndops.OpError)):
        math.reduce_sum(np.full((3000, 16), 3e38, np.float32), -1)


@pytest.mark.parametrize("shape", [(40, 1001), (300, 300), (5000, 7), (3, 300, 20), (70_001,)])
@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("mirrored", [False, True])
def test_running_totals(shape, axis, mirrored):
    def running(combine, x):
        terms = np.moveaxis(x, axis, 0).astype(np.float64)
        if not mirrored:
            return np.moveaxis(combine.accumulate(terms), 0, axis).astype(x.dtype)
        terms = np.insert(terms[:0:-1], 0, combine.identity, 0)
        return np.moveaxis(combine.accumulate(terms)[::-1], 0, axis).astype(x.dtype)

    options = {"axis": axis, "exclusive": mirrored, "reverse": mirrored}
    x = np.maximum(normal(*shape), 0)
    assert_same(base.cumsum(x, **options), running(np.add, x), 1 if shape[axis] > 128 else 8)
    assert (np.diff(base.cumsum(x, axis), axis=axis) >= 0).all()
    signs = np.sign(normal(*shape))
    assert_same(base.cumprod(signs, **options), running(np.multiply, signs))
    whole = signs.astype(np.int64)
    np.testing.assert_array_equal(base.cumsum(whole, **options), running(np.add, whole))
    signs.flat[[x.size // 3, x.size // 2]] = np.inf, np.nan
    assert_same(base.cumsum(signs, **options), running(np.add, signs))
    assert np.signbit(base.cumsum(-0.0 * x, axis)).all()


@pytest.mark.parametrize("spoilers", [(), (0,), (0, 0), (np.inf,), (1e-30, 1e-30, 1e30, 1e30)])
def test_products_and_their_gradients(spoilers):
    x, weights = 1 + normal(16, 601) / 50, 2 + normal(16, 601, seed=1) / 4
    x[3, 7 : 7 + len(spoilers)] = spoilers
    for function in (
        lambda x, _: math.reduce_prod(x, -1),
        lambda x, weights: grad.reduce_prod_bp(x, weights[:, 0], -1),
        lambda x, weights: grad.cumprod_bp(x, weights, -1),
        lambda x, weights: grad.cumprod_bp(x, weights, -1, exclusive=True, reverse=True),
    ):
        by_row = [function(x[at : at + 1], weights[at : at + 1]) for at in range(len(x))]
        assert_same(function(x, weights), np.concatenate(by_row), 60)


def test_a_product_stays_in_range_if_it_does_from_left_to_right():
    x = np.tile(np.float32([2.0**100, 2.0**-100]), (16, 512))
    assert_same(math.reduce_prod(x, -1), np.ones(16, np.float32))


@pytest.mark.parametrize(
    ("dtype", "limit"),
    [("int8", 127), ("uint8", 255), ("int32", 2**15), *(("int64", 2**n) for n in (9, 23, 25, 40))],
)
def test_integer_products_are_exact_and_wrap(dtype, limit):
    x = np.random.default_rng(0).integers(limit // 2, limit, (2, 50, 64)).astype(dtype)
    for found, wanted in [
        (linalg.matmul(x[0], x[1].T), x[0] @ x[1].T),
        (linalg.matmul(x, -x, transpose_y=True), x @ -x.mT),
        (linalg.tensordot(x[0], x[1], [0], [0]), x[0].T @ x[1]),
        (linalg.einsum([x, x], "bij,bkj->ik"), (x @ x.mT).sum(0, dtype)),
    ]:
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_an_outer_product():
    x, y = hard(np.float32, 1200).reshape(2, 600, 1), hard(np.float32, 700, 1)[None]
    np.testing.assert_array_equal(linalg.matmul(x, y), x @ y, strict=True)


@pytest.mark.parametrize("shape", [(70, 90), (3, 90, 40)])
def test_triangles_and_bands(shape):
    x = hard(np.float32, np.prod(shape)).reshape(shape)
    for k in -100, -3, 0, 5, 100:
        assert_same(linalg.triu(x, k=k), np.triu(x, k))
    assert_same(linalg.band_part(x, 2, 7), np.tril(np.triu(x, -2), 7))


@pytest.mark.parametrize("axis", [1, 3])
def test_layers_with_a_number_for_each_channel(axis):
    x = hard(np.float32, 6 * 24**3).reshape(6, 24, 24, 24)
    mean, variance, gamma, beta = np.abs(normal(4, 24))
    shared = (2, 3) if axis == 1 else (1, 2)
    for function in (
        lambda x: nn.batch_norm(x, mean, variance, gamma, beta, axis=axis),
        lambda x: nn.bias_add(x, beta, channels_first=axis == 1),
        lambda x: nn.prelu(x, gamma - 1, shared_axes=shared),
    ):
        by_slice = [function(x[:, :, at : at + 1]) for at in range(24)]
        assert_same(function(x), np.concatenate(by_slice, 2))


@pytest.mark.parametrize(("shape", "axis"), [((9000, 10), -1), ((500, 600), -1), ((600, 40), 0)])
def test_log_softmax(shape, axis):
    x = normal(*shape)
    x[0, 0], x[1, 1], x[2, 2] = -np.inf, 40, np.nan
    exact = x.astype(np.float64) - x.max(axis, keepdims=True)
    others = np.where(exact < 0, np.exp(exact), 0).sum(axis, keepdims=True)
    assert_same(nn.log_softmax(x, axis=axis), (exact - np.log1p(others)).astype(x.dtype), 40)


@pytest.mark.parametrize("scale", [1, 1e30, 1e-30, 1e37])
def test_clipping_by_norm_at_any_scale(scale):
    x = normal(40, 1000)
    wanted = x / np.linalg.norm(x.astype(np.float64), axis=1, keepdims=True) * min(scale, 1e-3)
    found = math.clip_by_norm(x * np.float32(scale), min(scale, 1e-3), axis=1)
    assert_same(found, wanted.astype(np.float32), 4)


@pytest.mark.parametrize("reduction", ["mean_by_weight", "mean_by_nonzero_weight_count"])
def test_weights_count_as_often_as_they_are_broadcast(reduction):
    x, y, weights = normal(30, 20), normal(30, 20, seed=1), np.maximum(normal(30, 1), 0)
    found = loss.huber_loss(x, y, weights, reduction=reduction)
    assert_same(found, loss.huber_loss(x, y, weights.repeat(20, 1), reduction=reduction), 4)


@pytest.mark.parametrize("axis", [0, -1])
def test_onehot_marks_no_class_that_is_out_of_range(axis):
    indices = np.arange(-128, 128).astype(np.int8).reshape(2, -1)
    wanted = np.where(indices[..., None] == np.arange(300), np.float32(2), np.float32(-1))
    assert_same(base.onehot(indices, 300, on=2, off=-1, axis=axis), np.moveaxis(wanted, -1, axis))


def test_resizing_many_channels_is_resizing_each():
    x = normal(3, 40, 36, 20)
    x[1, 5, 5], x[2, 0, 0] = np.nan, np.inf
    by_channel = [image.resize_bilinear(x[..., [at]], (55, 21)) for at in range(20)]
    assert_same(image.resize_bilinear(x, (55, 21)), np.concatenate(by_channel, -1))
    first = np.ascontiguousarray(np.moveaxis(x, -1, 1))
    upward = normal(3, 20, 80, 72)
    options = {"size": (80, 72), "axis": (2, 3), "method": "cubic"}
    by_channel = [grad.interpolate_bp(first[:, [c]], upward[:, [c]], **options) for c in range(20)]
    found = grad.interpolate_bp(first, upward, **options)
    np.testing.assert_allclose(found, np.concatenate(by_channel, 1), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64])
def test_integer_remainders_of_one_divisor(dtype):
    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.min + 1, 0, 1, 77, limits.max] * 1000, dtype)
    for divisor in np.array([1, 7, -1, -7, limits.min or 2, limits.max]).astype(dtype):
        np.testing.assert_array_equal(math.floormod(x, divisor), x % divisor, strict=True)


@pytest.mark.parametrize("inverse", [False, True])
def test_many_fourier_transforms(inverse):
    x = normal(300, 450, 2)
    by_half = [math.fft(half, inverse=inverse) for half in np.split(x, 2)]
    np.testing.assert_allclose(math.fft(x, inverse=inverse), np.concatenate(by_half), atol=5e-5)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("exponents", [[3], [2, 3, 0, -1, -np.inf], [2, 3, 0.5], [2.0**14, -5]])
def test_powers_of_negative_bases(exponents, dtype):
    x, y = hard(dtype, 5000), np.array(exponents, dtype)[:, None]
    for bases in x, x[~np.isnan(x)], x[None, ~np.isnan(x)]:
        assert_same(math.pow(bases, y), np.power(bases, y), 3)


def test_norms_of_columns_and_of_padded_rows():
    x = normal(1001, 300)
    x[::3] = 0
    for axis in 0, 1:
        wanted = np.linalg.norm(x.astype(np.float64), axis=axis).astype(np.float32)
        for scale in np.float32([1, 2.0**100, 2.0**-100]):
            assert_same(math.reduce_norm2(x * scale, axis), wanted * scale, 4)


@pytest.mark.parametrize("total", [math.reduce_sum, math.reduce_mean])
@pytest.mark.parametrize("axis", [None, (0, 2), (1, 2), (0, 1)])
def test_a_plans_total_of_products(total, axis):
    x, y = np.abs(normal(2, 6, 70, 1100))
    planned = ndops.function(lambda x, y: total(-x * y, axis, keepdims=True))
    for spoiler in 1, np.inf, np.nan:
        x[1, 2, 3] = spoiler
        wanted = total(-x.astype(np.float64) * y, axis, keepdims=True).astype(np.float32)
        assert_same(planned(x, y), wanted, 4)
