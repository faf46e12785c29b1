import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, nn, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("pad")
    yield ops.Pad(draw.normal(2, 3), np.int32([[1, 0], [2, 1]]), 1.5)
    yield ops.Pad(draw.normal(3, 3, dtype=np.float32), np.int64([[2, 1], [0, 2]]), mode="reflect")
    yield ops.Pad(draw.integers(0, 9, 3), np.int32([[3, 1]]), mode="symmetric")
    draw = Draws("mirror_pad")
    yield ops.MirrorPad(draw.normal(2, 3), np.int32([[1, 0], [2, 1]]))
    yield ops.MirrorPad(
        draw.normal(2, 2, dtype=np.float32), np.int64([[2, 1], [0, 2]]), mode="symmetric"
    )
    yield ops.MirrorPad(draw.normal(3), np.int32([1, 2]))
    yield ops.MirrorPad(draw.normal(), np.int32([1, 1]), mode="symmetric")


@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
@pytest.mark.parametrize("seed", range(8))
def test_mirrored_corners_are_numpys(mode, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rng.integers(1, 5, 3))
    paddings = [rng.integers(0, size + (mode == "symmetric"), 2).tolist() for size in x.shape]
    assert_array_equal(nn.pad(x, paddings, mode=mode), np.pad(x, paddings, mode))


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric"])
def test_pad_is_numpys(mode):
    x, paddings = np.arange(12).reshape(3, 4), [[2, 0], [1, 3]]
    assert_array_equal(nn.pad(x, paddings, mode=mode), np.pad(x, paddings, mode), strict=True)


@pytest.mark.parametrize(
    ("paddings", "mode", "words"),
    [
        ([[3, 0]], "reflect", "too short"),
        ([[-1, 0]], "constant", "negative"),
        ([1, 1], "constant", "shape"),
        ([[1, 1]], "wrap", "one of"),
    ],
)
def test_bad_calls(paddings, mode, words):
    with pytest.raises(OpError, match=words):
        nn.pad([1, 2, 3], paddings, mode=mode)


@pytest.mark.parametrize(
    ("mode", "rows", "columns"),
    [("reflect", [1, 0, 1], [0, 1, 2, 1, 0]), ("symmetric", [0, 0, 1], [0, 1, 2, 2, 1])],
)
def test_mirror_pad(mode, rows, columns):
    x = np.arange(6).reshape(2, 3)
    assert_array_equal(nn.mirror_pad(x, [[1, 0], [0, 2]], mode=mode), x[np.ix_(rows, columns)])


def test_mirror_pad_mirrors_only_once():
    with pytest.raises(OpError, match="too short"):
        nn.mirror_pad([1, 2], [2, 0])


@pytest.mark.parametrize("value", [300, -1, np.int64(256), np.nan])
def test_a_value_that_does_not_fit_is_refused(value):
    with pytest.raises(OpError, match="out of bounds for uint8"):
        nn.pad(np.uint8([1]), [[1, 1]], value=value)


def test_strings_are_padded_with_empty_ones_and_no_value_is_cut():
    assert nn.pad(np.array(["a", "b"]), [[1, 0]]).tolist() == ["", "a", "b"]
    assert nn.pad(np.array(["a", "b"]), [[0, 1]], value=777).tolist() == ["a", "b", "777"]
