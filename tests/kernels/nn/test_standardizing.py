import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

import ndops
from ndops import OpError, nn, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("standardizing")
    yield ops.Standardize(draw.distinct(2, 4), 1)
    yield ops.Standardize(draw.distinct(3, 2, 2, dtype=np.float32), (0, 2))
    yield ops.Standardize(draw.distinct(5))
    yield ops.Standardize(draw.distinct(4, 3), 0)
    yield ops.LayerNorm(draw.distinct(2, 4), draw.normal(4), draw.normal(4), axis=1)
    yield ops.LayerNorm(draw.distinct(2, 2, 3, dtype=np.float32), draw.normal(3, dtype=np.float32))
    yield ops.LayerNorm(
        draw.distinct(2, 3, 2, 2),
        draw.normal(3),
        draw.normal(3),
        axis=(1, 2, 3),
        channels_first=True,
    )
    yield ops.LayerNorm(draw.distinct(2, 3, 2), draw.normal(3), axis=1, channels_first=True)


@pytest.mark.parametrize("axis", [-1, 1, (0, 2), (1, 2)])
def test_both_are_scipys_zscore(axis):
    draw = Draws("zscore")
    x, gain, bias = draw.normal(70, 40, 40), draw.normal(40), draw.normal(40)
    scores = zscore(x, axis)
    assert_allclose(nn.standardize(x, axis), scores, atol=1e-12)
    assert_allclose(nn.layer_norm(x, gain, bias, axis=axis), scores * gain + bias, atol=1e-12)
    assert_allclose(
        nn.layer_norm(x, gain, bias, axis=axis, channels_first=True),
        scores * gain[:, None] + bias[:, None],
        atol=1e-12,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_constant_slice_gives_zeros(dtype):
    x = np.repeat(dtype([[0], [0.1], [-1e6 / 3], [np.nan]]), 37, 1)
    with np.errstate(all="raise"):
        assert not nn.standardize(x).any()


def test_a_large_mean_costs_no_digits():
    x = (1e6 + Draws("offset").normal(3, 100)).astype(np.float32)
    assert_allclose(nn.standardize(x), zscore(x.astype(float), -1), atol=1e-5)


def test_empty_tensors_stay_empty():
    assert nn.layer_norm(np.ones((0, 3)), np.ones(3)).shape == (0, 3)
    assert nn.standardize(np.ones((3, 0))).shape == (3, 0)


def test_slots_without_the_flag_put_channels_first():
    builder = ndops.DynamicCustomOp.builder("layer_norm").add_integer_arguments(1)
    assert builder.add_inputs(np.ones((1, 2, 3)), np.ones(2)).build().arguments["channels_first"]


def test_gain_must_fit_the_channels():
    with pytest.raises(OpError, match=r"gain must have shape \(3,\)"):
        nn.layer_norm(np.ones((2, 3)), np.ones(1))


def test_layer_norm_of_many_long_rows_leaves_numpys_settings_alone():
    draw, buffer_size = Draws("long rows"), np.getbufsize()
    x, gain, bias = draw.normal(700, 600), draw.normal(600), draw.normal(600)
    expected = zscore(x, -1) * gain + bias
    x[650], expected[650] = 0.1, bias
    assert_allclose(nn.layer_norm(x, gain, bias), expected, atol=1e-12)
    assert np.getbufsize() == buffer_size
