import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from ndops import OpError, nn, ops
from tests.support.draws import Draws
from tests.support.statistics import COUNT, assert_follows

DIFFERENCES = {
    "dropout": "Given a noise shape, ND4J adds 1 to its mask, and so drops nothing. ndops drops."
}


def samples():
    draw = Draws("dropout")
    yield ops.Dropout(draw.normal(3, 4), 0.5)
    yield ops.Dropout(draw.normal(4, 2, 3, dtype=np.float32), 0.7, (4, 1, 3))
    yield ops.Dropout(draw.normal(), 1)
    yield ops.AlphaDropout(draw.normal(3, 4), 0.5)
    yield ops.AlphaDropout(
        draw.normal(6, dtype=np.float32), 0.7, scale=2, shift=1, dropped_value=-3
    )
    yield ops.AlphaDropout(draw.normal(), 0.9, shift=0)


def test_dropout_keeps_its_share_and_scales_it():
    x = Draws("x").positive(COUNT)
    y = nn.dropout(x, 0.8, seed=1)
    assert_follows(y != 0, stats.bernoulli(0.8))
    assert_allclose(y, x * (y != 0) / 0.8)
    assert_array_equal(nn.dropout(x, 1), x)


def test_a_noise_shape_drops_whole_rows():
    y = nn.dropout(np.ones((50, 3)), 0.5, (50, 1), seed=1)
    assert np.unique(y, axis=0).tolist() == [[0, 0, 0], [2, 2, 2]]


def test_the_mask_does_not_depend_on_the_values_or_dtype():
    mask = nn.dropout(np.ones(50), 0.5, seed=1) != 0
    assert_array_equal(nn.dropout(np.full(50, np.inf, np.float16), 0.5, seed=1) != 0, mask)


def test_alpha_dropout_keeps_a_standard_input_standard():
    y = nn.alpha_dropout(Draws("x").normal(COUNT), 0.7, seed=1)
    assert_allclose([y.mean(), y.std()], [0, 1], atol=0.02)


def test_alpha_dropout_applies_a_given_correction():
    y = nn.alpha_dropout(np.ones(COUNT), 0.7, scale=2, shift=1, dropped_value=-3, seed=1)
    assert_follows((y + 5) / 8, stats.bernoulli(0.7))


def test_bad_arguments_are_refused():
    with pytest.raises(OpError, match="0 < keep_probability <= 1"):
        nn.dropout([1.0], 0)
    with pytest.raises(OpError, match=r"broadcasts_to\(noise_shape, x.shape\)"):
        nn.dropout(np.ones((2, 1)), 0.5, (2, 3))
