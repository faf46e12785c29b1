import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, base, ops
from tests.support.derivatives import gradient
from tests.support.draws import Draws
from tests.support.samples import differs

SORTED = (ops.SegmentSum, ops.SegmentMean, ops.SegmentProd, ops.SegmentMax, ops.SegmentMin)
UNSORTED = (
    ops.UnsortedSegmentSum,
    ops.UnsortedSegmentMean,
    ops.UnsortedSegmentProd,
    ops.UnsortedSegmentMax,
    ops.UnsortedSegmentMin,
    ops.UnsortedSegmentSqrtN,
)
REFERENCES = {"sum": np.sum, "mean": np.mean, "prod": np.prod, "max": np.max, "min": np.min}
DIFFERENCES = dict.fromkeys(
    ("segment_max", "segment_min", "segment_prod"),
    "If a vector's first segment has one element, the result is that element. ND4J skips it.",
)


def samples():
    for cls in SORTED:
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(4, 2), np.int32([0, 0, 1, 1]))
        yield cls(draw.distinct(5, dtype=np.float32), np.int64([0, 0, 2, 2, 3]))
        yield cls(draw.distinct(3, 2, 2), np.int32([1, 3, 3]))
        if cls.op_name in DIFFERENCES:
            yield cls(draw.integers(-5, 9, 4), np.int32([0, 0, 2, 2]))
            yield differs(cls(draw.distinct(3), np.int32([0, 1, 1])))
    for cls in UNSORTED:
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(4, 2), np.int32([1, 0, 1, 1]), 2)
        yield cls(draw.distinct(5, dtype=np.float32), np.int64([2, 0, 1, 2, 0]), 3)
        yield cls(draw.distinct(3, 2, 2), np.int32([1, 0, 1]), 2)
        if cls in (ops.UnsortedSegmentMean, ops.UnsortedSegmentSqrtN):
            yield cls(draw.distinct(3), np.int32([2, 0, 2]), 4)
        else:
            yield cls(draw.integers(-5, 9, 3), np.int32([2, 0, 2]), 4)


@pytest.mark.parametrize("kind", REFERENCES)
@pytest.mark.parametrize("shape", [(9,), (9, 1), (9, 2, 3), (9, 30000), (9, 0)])
def test_segments_match_a_loop(kind, shape):
    x, ids = Draws("rows").normal(*shape), np.array([2, 1, 3, 0, 1, 3, 3, 2, 1])
    expected = [REFERENCES[kind](x[ids == segment], 0) for segment in range(4)]
    assert_allclose(getattr(base, f"unsorted_segment_{kind}")(x, ids, 4), expected, atol=1e-12)
    order = ids.argsort()
    assert_allclose(getattr(base, f"segment_{kind}")(x[order], ids[order]), expected, atol=1e-12)


def test_sqrt_n_scales_each_sum():
    found = base.unsorted_segment_sqrt_n([1.0, 5.0, 3.0], [2, 0, 2], 3)
    assert_allclose(found, [5, 0, 4 / 2**0.5])


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int64])
def test_what_an_empty_segment_gives(dtype):
    x, limit = np.array([3], dtype), (np.iinfo if dtype is np.int64 else np.finfo)(dtype).max
    for kind, filler in {"sum": 0, "mean": 0, "prod": 1, "max": 0, "min": 0}.items():
        assert getattr(base, f"segment_{kind}")(x, [1]).tolist() == [filler, 3]
    assert base.unsorted_segment_max(x, [1], 2).tolist() == [-limit, 3]
    assert base.unsorted_segment_min(x, [1], 2).tolist() == [limit, 3]


def test_infinities_and_no_rows_at_all():
    assert base.unsorted_segment_max([-np.inf], [0], 1).tolist() == [-np.inf]
    assert base.segment_max(np.zeros((0, 3)), []).shape == (0, 3)
    assert base.unsorted_segment_sum([], [], 2).tolist() == [0, 0]


def test_bad_ids_are_refused():
    with pytest.raises(OpError, match="ascending"):
        base.segment_sum([1, 2], [1, 0])
    with pytest.raises(OpError, match="must be equal"):
        base.segment_sum([1, 2], [0])
    for bad in (-1, 2):
        with pytest.raises(OpError, match="out of range"):
            base.unsorted_segment_sum([1, 2], [0, bad], 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_sums_of_very_many_rows(dtype):
    rng = np.random.default_rng(0)
    x, ids = rng.integers(-9, 9, (40_000, 2, 4)).astype(dtype), rng.integers(1, 20, 40_000)
    expected = np.stack([x[ids == segment].sum(0) for segment in range(21)])
    assert_allclose(base.unsorted_segment_sum(x, ids, 21), expected, strict=True)


@pytest.mark.parametrize("kind", ["max", "min"])
def test_tied_extremes_share_the_gradient(kind):
    x, ids, expected = [2.0, 2, 2, 2, 5], [0, 0, 0, 0, 2], [0.25] * 4 + [1]
    assert gradient(lambda x: getattr(base, f"segment_{kind}")(x, ids), x).tolist() == expected
    unsorted = getattr(base, f"unsorted_segment_{kind}")
    assert gradient(lambda x: unsorted(x, ids, 4), x).tolist() == expected


@pytest.mark.parametrize("period", [2, 32, 100])
def test_one_long_segment_among_many_short_ones_does_not_drift(period):
    """As the padding of sequences is, in the gradient of an embedding."""
    rows = np.arange(300_000)
    ids, x = np.where(rows % period, 0, rows // period + 1), np.full((len(rows), 2), 0.1, "float32")
    expected = np.bincount(ids)[:, None] * x[0].astype(float)
    assert_allclose(base.unsorted_segment_sum(x, ids, len(expected)), expected, rtol=1e-6)
    assert_allclose(
        base.scatter_add(np.zeros_like(expected, "float32"), ids, x), expected, rtol=1e-6
    )
