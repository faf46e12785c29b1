import operator

import numpy as np
import pytest

import ndops
from ndops import OpError, bitwise, ops
from tests.support.draws import Draws
from tests.support.samples import differs

REFERENCES = {
    ops.BitwiseAnd: operator.and_,
    ops.BitwiseOr: operator.or_,
    ops.BitwiseXor: operator.xor,
    ops.LeftShift: operator.lshift,
    ops.RightShift: operator.rshift,
}
ROTATIONS = (ops.RotateLeft, ops.RotateRight)
DIFFERENCES = {
    cls.op_name: "ND4J smears the sign bit of a negative number over the result. "
    "ndops rotates it like any other bit."
    for cls in ROTATIONS
} | {
    "bits_hamming_distance": "Only the dtype's own bits count. ND4J widens a negative number to 64 "
    "bits first."
}
WRAPS_INTEGERS = {
    "toggle_bits": "Each tensor keeps its own dtype, whose width decides the result.",
    "cyclic_rshift_bits": "The bits go round within the width of `x`.",
}


def samples():
    for cls in (*REFERENCES, *ROTATIONS):
        draw = Draws(cls.op_name)
        yield cls(draw.integers(0, 999, 2, 3), draw.integers(1, 30, 3))
        yield cls(draw.integers(0, 256, 5, dtype=np.uint8), draw.integers(1, 8, dtype=np.uint8))
        yield cls(*draw.integers(1, 40, 2, 4, dtype=np.int64))
        negative = cls(np.int32([-100, -7]), np.int32([2, 5]))
        yield differs(negative) if cls in ROTATIONS else negative
    draw = Draws("bits")
    yield ops.ToggleBits([draw.integers(-99, 99, 2, 3)])
    yield ops.ToggleBits([draw.integers(0, 256, 4, dtype=np.uint8)])
    yield ops.ToggleBits([draw.integers(-99, 99, 2), draw.integers(-99, 99, 3)])
    yield ops.BitsHammingDistance(*draw.integers(0, 999, 2, 2, 3))
    yield ops.BitsHammingDistance(*draw.integers(0, 256, 2, 4, dtype=np.uint8))
    yield ops.BitsHammingDistance(*draw.integers(-99, 99, 2, 3, dtype=np.int64))
    yield differs(ops.BitsHammingDistance(np.int32([-1, 5]), np.int32([0, 6])))


@pytest.mark.parametrize("cls", REFERENCES)
def test_values_are_pythons(cls):
    xs, ys = [-77, 0, 90], [0, 3, 21]
    (result,) = ndops.execute(cls([[x] for x in xs], ys))
    assert result.tolist() == [[REFERENCES[cls](x, y) for y in ys] for x in xs]


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64, np.uint64])
@pytest.mark.parametrize("places", [0, 3, 64, 69])
def test_rotation_turns_the_binary_digits(dtype, places):
    x, width = np.array([-100, 1, 77]).astype(dtype), np.iinfo(dtype).bits

    def digits(array):
        return [np.binary_repr(number, width) for number in array.tolist()]

    rotated, cut = bitwise.rotate_left(x, places), places % width
    assert digits(rotated) == [bits[cut:] + bits[:cut] for bits in digits(x)]
    assert bitwise.rotate_right(rotated, places).tolist() == x.tolist()


def test_negative_places():
    assert bitwise.rotate_left(np.int8(4), -1) == 2
    with pytest.raises(OpError, match="negative"):
        bitwise.left_shift(4, -1)


def test_toggle_bits():
    flipped = bitwise.toggle_bits([np.int8([0, 5]), np.uint8(5)])
    assert [output.tolist() for output in flipped] == [[-1, -6], 250]


def test_hamming_distance_counts_the_bits_of_the_dtype():
    assert bitwise.hamming_distance(np.int16([[-1], [5]]), np.int16([0, 6])) == 18
    with pytest.raises(OpError, match=r"x.size == y.size"):
        bitwise.hamming_distance([1, 2], [1])
