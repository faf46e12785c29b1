import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

_ENCODE = "The residual is the first output. ND4J leaves it in `x`, and never writes that output."
_DECODE = "The steps are added to `x`. ND4J adds them to its output, so it is right only in place."
DIFFERENCES = {
    "encode_threshold": _ENCODE,
    "encode_bitmap": _ENCODE,
    "decode_threshold": _DECODE,
    "decode_bitmap": _DECODE,
}

HALF = 0x3F000000  # the bits of 0.5
CODECS = [
    (legacy.encode_threshold, legacy.decode_threshold),
    (legacy.encode_bitmap, legacy.decode_bitmap),
]


def samples():
    # ND4J's outputs are comparable only where the residual, or the tensor added to, is zero.
    draw = Draws("compression")
    x = draw.distinct(2, 3)
    yield differs(ops.EncodeThreshold(x, 0.25, limit=3))
    yield differs(ops.EncodeBitmap(x, 0.5))
    yield differs(ops.DecodeThreshold(x, np.int32([2, 6, HALF, 0, 1, -5])))
    yield differs(ops.DecodeBitmap(x, np.int32([6, 6, HALF, 1, 0x60003])))
    for dtype, shape, step in [
        (np.float32, (6,), 0.5),
        (np.float16, (2, 9), 2),
        (np.float32, (2, 2, 4), 1),
    ]:
        whole = (draw.integers(-1, 2, *shape) * step).astype(dtype)
        mixed = np.where(draw.booleans(*shape), whole, -step / 2).astype(dtype)
        yield ops.EncodeThreshold(whole, step)
        yield ops.EncodeBitmap(mixed, step)
        yield ops.DecodeThreshold(np.zeros_like(whole), legacy.encode_threshold(whole, step)[1])
        yield ops.DecodeBitmap(np.zeros_like(mixed), legacy.encode_bitmap(mixed, step)[1])


def test_a_threshold_message_lists_signed_positions():
    x = [0.5, -0.25, -2.0, 1.0]
    assert legacy.encode_threshold(x, 0.5).encoded.tolist() == [3, 4, HALF, 0, 1, -3, 4]
    residual, encoded = legacy.encode_threshold(x, 0.5, limit=2)
    assert encoded.tolist() == [2, 4, HALF, 0, 1, -3]
    assert residual.tolist() == [0, -0.25, -1.5, 1]


def test_a_lone_step_is_held_back():
    residual, encoded = legacy.encode_threshold([3.0, 0.0], 0.5)
    assert (residual.tolist(), encoded.tolist()) == ([3, 0], [0, 2, HALF, 0])


def test_a_bitmap_matches_a_loop():
    x = Draws("bitmap").normal(32)
    x[15] = -1  # the sign bit of a word
    words = [0, 0, 0]
    for at, value in enumerate(x.tolist()):
        words[at // 16] |= (abs(value) >= 0.5) << at % 16 | (value <= -0.25) << at % 16 + 16
    _, encoded, count = legacy.encode_bitmap(x, 0.5)
    assert encoded.view(np.uint32).tolist() == [32, 32, HALF, 1, *words]
    assert count == sum(value >= 0.5 or value <= -0.25 for value in x)


@pytest.mark.parametrize(("encode", "decode"), CODECS)
@pytest.mark.parametrize("shape", [(), (0, 2), (16,), (5, 7)])
@pytest.mark.parametrize("dtype", [np.float64, np.float16, ml_dtypes.bfloat16])
def test_decoding_onto_the_residual_restores_the_update(encode, decode, shape, dtype):
    x = Draws("round trip").distinct(*shape, dtype=dtype)
    residual, encoded, *_ = encode(x, 0.5)
    restored = decode(residual, encoded)
    assert restored.dtype == dtype
    assert_array_equal(restored, x)


@pytest.mark.parametrize(
    ("decode", "encoded", "message"),
    [
        (legacy.decode_threshold, [0, 2, HALF], "size >= 4"),
        (legacy.decode_threshold, [0, 3, HALF, 0], "must be equal"),
        (legacy.decode_threshold, [2, 2, HALF, 1, 0], "format 1"),
        (legacy.decode_threshold, [2, 2, HALF, 0, 1], "announces 2"),
        (legacy.decode_threshold, [1, 2, HALF, 0, -3], "out of range"),
        (legacy.decode_threshold, [1, 2, HALF, 0, 0], "out of range"),
        (legacy.decode_bitmap, [2, 2, HALF, 1], "size > 4"),
        (legacy.decode_bitmap, [1, 2, HALF, 0, 1], "format 0"),
    ],
)
def test_a_malformed_message_is_refused(decode, encoded, message):
    with pytest.raises(OpError, match=message):
        decode(np.zeros(2), encoded)


def test_negative_options_are_refused():
    with pytest.raises(OpError, match="threshold >= 0"):
        legacy.encode_bitmap([1.0], -1)
    with pytest.raises(OpError, match="limit >= 0"):
        legacy.encode_threshold([1.0], 1, limit=-1)
