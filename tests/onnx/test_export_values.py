"""Values on which ONNX's ops, or onnxruntime's kernels, would differ from ndops."""

import ml_dtypes
import numpy as np
import pytest
import scipy.stats

import ndops
from ndops import base, cnn, linalg, math, nn, ops
from tests.support.exports import assert_exports, assert_same_values, exported_call, run_model

NAN, INF = np.nan, np.inf
ROUGH = np.float32([[1, NAN, 3, 3], [-INF, 2.5, -2.5, INF], [0, -0.5, 0.5, 0]])
LARGE = np.int64([[2**62 + 1, 3, -(2**61)], [2**53 + 1, -7, 5]])
HUGE = np.uint64([2**64 - 1, 2**63, 5, 2**63 + 1])
DIVIDENDS, DIVISORS = np.int64([[7], [-7], [0], [2**62 + 1]]), np.int64([2, -2, 7, -1])
WIDE = np.float64([-30, -6.1, -2.5, -1e-9, 0, 1e-12, 0.03, 0.97, 3, 9.5, 26, 1e5])
NOTHING = np.zeros((2, 0), np.float32)

CALLS = [
    *(cls(DIVIDENDS, DIVISORS) for cls in (ops.Divide, ops.Floordiv, ops.Floormod, ops.Fmod)),
    ops.Floormod(np.float32([[5.5], [-5.5], [4]]), np.float32([2, -2])),
    ops.Pow(np.int64([[3], [-1], [1]]), np.int64([39, 0, -3])),
    *(cls(ROUGH) for cls in (ops.Round, ops.Rint, ops.Sign, ops.Relu, ops.Unique, ops.Argsort)),
    *(cls(ROUGH, 1) for cls in (ops.ReduceMax, ops.ReduceMin, ops.Argmax, ops.Argmin)),
    ops.TopK(ROUGH, 3),
    ops.Maximum(ROUGH, ROUGH[::-1]),
    ops.Maxpool2d(ROUGH[None, None], 2),
    ops.MaxPoolNd(ROUGH[None, 1:], 2, padding=(3, 1)),
    ops.ReduceMaxBp(ROUGH[2:], np.float32([2]), 0),
    ops.ReduceMinBp(np.float32([1, 1, 2]), np.float32(2)),
    ops.ScatterMax(ROUGH, [0, 0, 1], ROUGH[::-1]),
    ops.ScatterElements(np.array([False, True]), [0, 1], np.array([True, False]), reduction="max"),
    ops.ScatterUpd(np.zeros(2), [1, 1, 1], np.arange(3.0)),
    *(
        cls(LARGE, 1, dtype=np.int64)
        for cls in (ops.ReduceSum, ops.ReduceProd, ops.Cumsum, ops.Cumprod)
    ),
    *(cls(HUGE) for cls in (ops.ReduceMax, ops.Argmin, ops.Sort)),
    ops.ReduceSum(HUGE, dtype=np.uint64),
    ops.Less(HUGE, np.int64([-1, 5, 6, 2**63 - 1])),
    ops.Greater(np.int8([-1, 100]), np.uint8([255, 7])),
    *(ops.ReduceSum(np.int8([100, 100, 100]), dtype=dtype) for dtype in (None, np.int8, bool)),
    ops.ReduceSum([True, True]),
    ops.Subtract(np.uint8([1]), np.int8([2])),
    ops.RotateLeft(np.uint8([129]), np.int64([-1])),
    ops.Matmul(np.int32([1, 2]), np.int32([[1], [2]]), transpose_x=True, alpha=0.5, dtype=np.int32),
    ops.RightShift(np.int16([-9, 9, -1]), np.int16([1, 2, 40])),
    ops.Select(np.array([True, False]), np.int16([[1, 2], [3, 4]]), np.zeros((2, 2), np.int16)),
    *(cls(NOTHING, 1) for cls in (ops.ReduceMax, ops.ReduceMean, ops.ReduceProd, ops.ReduceSum)),
    ops.ReduceLogsumexp(np.float32([[-INF, -INF], [INF, 1], [500, 500]]), 1),
    ops.ReduceNorm2(np.float32([3e30, 4e30])),
    ops.Reshape(NOTHING, (0, 5)),
    ops.Squeeze(np.ones((2, 1, 1)), (0, 1)),
    ops.StridedSlice(np.arange(4.0), [-9], [-20], [-1]),
    ops.Add(np.array(["a", "b"]), np.array(["c"])),
]


@pytest.mark.parametrize("op", CALLS, ids=lambda op: op.function_name)
@pytest.mark.parametrize("shapes", ["fixed shapes", "all axes free"])
def test_a_hard_call_keeps_its_value(op, shapes):
    with np.errstate(all="ignore"):
        wanted = ndops.execute(op)
    assert_same_values(run_model(*exported_call(op, shapes)).values(), wanted)


@pytest.mark.parametrize(
    "cls",
    [
        *(ops.Erf, ops.Erfc, ops.Lgamma, ops.Digamma, ops.Expm1, ops.Log1p, ops.Softplus),
        *(ops.Tan, ops.Atan, ops.Asin, ops.Acos, ops.Sinh, ops.Cosh, ops.Asinh, ops.Acosh),
    ],
)
def test_float64_keeps_its_digits(cls):
    with np.errstate(all="ignore"):
        (wanted,) = ndops.execute(cls(WIDE))
    (exported,) = run_model(*exported_call(cls(WIDE))).values()
    np.testing.assert_allclose(exported, wanted, rtol=1e-12)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_sixteen_bit_floats_run(dtype):
    graph, draw = ndops.Graph(), np.random.default_rng(0)
    x = graph.placeholder("x", (None, 2, 4, 4)).astype(dtype)
    maps = cnn.maxpool2d(cnn.conv2d(x, draw.normal(size=(2, 2, 2, 3)).astype(dtype)), 2)
    rows = base.flatten_2d(nn.relu(maps + 1))
    scores = linalg.matmul(rows, draw.normal(size=(12, 3)).astype(dtype) / dtype(8))
    (nn.softmax(scores) + math.reduce_max(scores)).astype(np.float32).rename("y")
    assert_exports(graph, {"x": np.float32(draw.normal(size=(3, 2, 4, 4)))}, tolerance=3e-2)


@pytest.mark.parametrize(
    "op",
    [
        ops.Reshape(ROUGH, (2, -1)),
        ops.ReduceMean(ROUGH[2:], (1,), keepdims=True),
        ops.StridedSlice(ROUGH, [-1, 3], [0, 0], [1, -2], shrink_axis_mask=1),
        ops.Roll(ROUGH, (5,)),
        ops.Cumprod(LARGE, 0, dtype=np.int64),
        ops.Onehot([1, -1, 0], 3, on=2.0),
        ops.Range(5, -2, -3),
    ],
    ids=lambda op: op.function_name,
)
def test_options_may_be_tensors(op):
    assert_same_values(run_model(*exported_call(op, options=True)).values(), ndops.execute(op))


@pytest.mark.parametrize(
    ("op", "distribution"),
    [
        (ops.RandomUniform((4000,), 2.0, 5.0), scipy.stats.uniform(2, 3)),
        (ops.RandomNormal((4000,), mean=1.0, std=3.0), scipy.stats.norm(1, 3)),
        (ops.RandomTruncatedNormal((4000,), std=2.0), scipy.stats.truncnorm(-2, 2, scale=2)),
        (ops.RandomExponential((4000,), rate=4.0), scipy.stats.expon(scale=0.25)),
        (ops.RandomLognormal((4000,), std=0.5), scipy.stats.lognorm(0.5)),
    ],
)
def test_draws_have_their_distribution(op, distribution):
    (drawn,) = run_model(*exported_call(op.replace(seed=1))).values()
    assert scipy.stats.kstest(drawn, distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("op", "shares"),
    [
        (ops.Dropout(np.ones(4000, np.float32), 0.8), {0: 0.2, 1.25: 0.8}),
        (ops.RandomBernoulli((4000,), p=0.3), {0: 0.7, 1: 0.3}),
        (ops.RandomUniform((4000,), -1, 1, dtype=np.int32), {-1: 0.5, 0: 0.5}),
        (ops.RandomMultinomial(np.log([[0.1, 0.6, 0.3]]), 4000), {0: 0.1, 1: 0.6, 2: 0.3}),
    ],
)
def test_discrete_draws_have_their_shares(op, shares):
    (drawn,) = run_model(*exported_call(op.replace(seed=1))).values()
    values, counts = np.unique(drawn, return_counts=True)
    assert dict(zip(values, counts / 4000, strict=True)) == pytest.approx(shares, abs=0.03)
