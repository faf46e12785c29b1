import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("reverse")
    yield ops.Reverse(draw.normal(2, 3), 1)
    yield ops.Reverse(draw.normal(2, 3, 2, dtype=np.float32), (0, -1))
    yield ops.Reverse(draw.integers(0, 9, 4), 0)
    yield ops.Reverse(draw.normal(3))
    draw = Draws("reverse_sequence")
    yield ops.ReverseSequence(draw.normal(2, 4), np.int32([3, 4]))
    yield ops.ReverseSequence(
        draw.normal(3, 2, 2, dtype=np.float32), np.int64([0, 3]), seq_axis=0, batch_axis=2
    )
    yield ops.ReverseSequence(draw.integers(0, 9, 3, 3), np.int32([1, 2, 3]))
    yield ops.InvertPermutation(np.int32([2, 0, 1]))
    yield ops.InvertPermutation(np.int64([3, 4, 0, 2, 1]))
    yield ops.InvertPermutation(np.float32([[1, 3, 0, 2]]))


X = np.arange(24).reshape(2, 3, 4)


def test_reverse():
    assert_array_equal(base.reverse(X, (0, -1)), X[::-1, :, ::-1])
    assert_array_equal(base.reverse(X), X)
    assert base.reverse(5, 0) == 5


def test_reverse_sequence_matches_a_loop():
    lengths, expected = [0, 4, 3], X.copy()
    for at, length in enumerate(lengths):
        expected[:, at, :length] = X[:, at, :length][:, ::-1]
    assert_array_equal(base.reverse_sequence(X, lengths, seq_axis=-1, batch_axis=1), expected)


def test_invert_permutation_undoes_it():
    order = np.random.default_rng(0).permutation(20)
    assert_array_equal(base.invert_permutation(order)[order], np.arange(20))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.reverse(X, 3), "out of range"),
        (lambda: base.reverse_sequence(X, [1, 4]), "there are 3 steps"),
        (lambda: base.reverse_sequence(X, [1]), "== n, where n is 1 in lengths"),
        (
            lambda: base.reverse_sequence(X, [1, 1], seq_axis=0),
            "seq_axis, x. != from_front.batch_axis",
        ),
        (lambda: base.invert_permutation([0, 0]), "once"),
        (lambda: base.invert_permutation([[0, 1], [2, 3]]), "requires sum.*length != 1"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
