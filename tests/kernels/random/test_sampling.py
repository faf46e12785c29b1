import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import ndops
from ndops import OpError, ops, random
from tests.support.draws import Draws
from tests.support.statistics import COUNT, assert_follows, categorical

DIFFERENCES = {
    "random_crop": "ND4J moves the block only along the last axis, and not evenly. In ndops each "
    "place is equally likely.",
    "random_multinomial": "ND4J favours class 0 when the logits are negative. ndops "
    "follows their softmax.",
}
CHANCES = np.array([[0.2, 0.5, 0.3, 0], [0, 0.1, 0.1, 0.8]])


def samples():
    draw = Draws("sampling")
    yield ops.RandomMultinomial(draw.normal(2, 3), 4)
    yield ops.RandomMultinomial(
        draw.normal(3, 2, dtype=np.float32), 5, batch_axis=-1, dtype=np.int32
    )
    yield ops.RandomMultinomial(draw.normal(1, 3), 0)
    yield ops.RandomChoice(draw.normal(3), draw.positive(3), (2, 4))
    yield ops.RandomChoice(draw.normal(2, 2, dtype=np.float32), draw.positive(4), ())
    yield ops.RandomChoice(draw.booleans(2), draw.integers(1, 4, 2), 3)
    yield ops.RandomShuffle(draw.normal(5, 2))
    yield ops.RandomShuffle(draw.integers(0, 9, 4))
    yield ops.RandomShuffle(draw.normal())
    yield ops.RandomCrop(draw.normal(4, 5), (2, 3))
    yield ops.RandomCrop(draw.integers(0, 9, 2, 3, 2), (2, 1, 0))
    yield ops.RandomCrop(draw.normal(5, dtype=np.float32), 2)


def test_multinomial_follows_the_softmax_along_either_axis():
    with np.errstate(divide="ignore"):
        logits = np.log(CHANCES) + np.array([[1000], [-1000]])
    draws = random.multinomial(logits, COUNT, seed=1)
    for row, chances in zip(draws, CHANCES, strict=True):
        assert_follows(row, categorical(chances))
    assert_array_equal(random.multinomial(logits.T, COUNT, batch_axis=1, seed=1), draws.T)


def test_by_slot_the_batch_axis_is_the_last():
    op = ndops.DynamicCustomOp.builder("random_multinomial").add_inputs(CHANCES, 7).build()
    assert ndops.execute(op)[0].shape == (7, 4)


def test_choice_follows_the_weights():
    assert_follows(
        random.choice([10, 11, 12, 13], 5 * CHANCES[1], COUNT, seed=1) - 10, categorical(CHANCES[1])
    )


def test_each_order_of_the_rows_is_as_likely():
    generator, x = np.random.default_rng(1), np.array([[0, 10], [1, 11], [2, 12]])
    draws = np.array([random.shuffle(x, seed=generator) for _ in range(1200)])
    assert_array_equal(draws[..., 1], draws[..., 0] + 10)
    assert_follows(np.unique(draws, axis=0, return_inverse=True)[1], stats.randint(0, 6))


def test_each_place_of_a_crop_is_as_likely():
    generator, x = np.random.default_rng(1), np.arange(12).reshape(3, 4)
    blocks = np.array([random.crop(x, (2, 2), seed=generator) for _ in range(1200)])
    assert np.all(blocks - blocks[:, :1, :1] == x[:2, :2])
    assert_follows(blocks[:, 0, 0], categorical(np.array([1, 1, 1, 0, 1, 1, 1]) / 6))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: random.multinomial([1.0], 2), 'must have shape "m n"'),
        (lambda: random.multinomial([[-np.inf]], 2), "not all zero"),
        (lambda: random.multinomial([[1.0]], 2, dtype=np.float32), "dtype in .'int8'"),
        (lambda: random.choice([1, 2], [1.0], 2), "x.size == probabilities.size"),
        (lambda: random.choice([1, 2], [2.0, -1.0], 2), "not negative"),
        (lambda: random.crop([1, 2], 3), "part <= whole"),
        (lambda: random.crop([1, 2], (1, 1)), "== x.ndim"),
    ],
)
def test_bad_arguments_are_refused(call, words):
    with pytest.raises(OpError, match=words):
        call()
