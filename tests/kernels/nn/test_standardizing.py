import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

import ndops
from ndops import OpError, grad, nn, ops
from tests.support.draws import Draws
from tests.support.samples import differs, rebuilt

DIFFERENCES = {
    "standardize": "ND4J turns a slice that holds a NaN or an infinity into zeros, and also one"
    " whose squares overflow. ndops gives NaNs for the first, and the scores for the second.",
    "layer_norm": "As in `standardize`, a NaN shows. `epsilon` is ndops' own: ND4J passes over it.",
}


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
    yield differs(ops.LayerNorm(draw.distinct(2, 3), draw.normal(3), draw.normal(3), epsilon=0.5))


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
    x = np.repeat(dtype([[0], [0.1], [-1e6 / 3], [3e38]]), 37, 1)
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
    with pytest.raises(OpError, match="channels is 1 in gain"):
        nn.layer_norm(np.ones((2, 3)), np.ones(1))


def test_layer_norm_of_many_long_rows_leaves_numpys_settings_alone():
    draw, buffer_size = Draws("long rows"), np.getbufsize()
    x, gain, bias = draw.normal(700, 600), draw.normal(600), draw.normal(600)
    expected = zscore(x, -1) * gain + bias
    x[650], expected[650] = 0.1, bias
    assert_allclose(nn.layer_norm(x, gain, bias), expected, atol=1e-12)
    assert np.getbufsize() == buffer_size


@pytest.mark.parametrize("wild", [np.nan, np.inf])
@np.errstate(invalid="ignore")
def test_a_nan_shows_in_its_own_slice_only(wild):
    x = np.float32([[1, wild, 3], [1, 2, 3]])
    for result in nn.standardize(x), nn.layer_norm(x, [1, 1, 1]), grad.standardize_bp(x, x[::-1]):
        assert np.isnan(result[0]).all()
    assert_allclose(nn.standardize(x)[1], zscore([1, 2, 3]), atol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float32, scale) for scale in (8e37, 1e20, 1e-22, 1e-30)]
    + [(float, 1e200), (float, 1e-200)],
)
def test_extreme_values_have_ordinary_scores(dtype, scale):
    x, slope = np.array([[1, 2, 4, 3.5], [0, -1, 2, 1]], dtype), np.eye(2, 4, dtype=dtype)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert_allclose(nn.standardize(x * scale), zscore(x, -1), rtol=1e-5)
        found = grad.standardize_bp(x * scale, slope)
    assert_allclose(found * scale, grad.standardize_bp(x, slope), atol=1e-5)


@pytest.mark.parametrize("scale", [1, 1e-3, 1e-25, 1e25])
def test_epsilon_is_added_to_the_variance(scale):
    x = np.float32([[1, 2, 6], [5, 5, 5]]) * np.float32(scale)
    exact = x.astype(float)
    expected = (exact - exact.mean(1, keepdims=True)) / np.sqrt(exact.var(1, keepdims=True) + 1e-5)
    assert_allclose(nn.layer_norm(x, [1, 1, 1], epsilon=1e-5), expected, rtol=1e-5)


def test_epsilon_survives_slots_and_files(tmp_path):
    op = ops.LayerNorm([[1.0, 3.0]], [1.0, 1.0], epsilon=3)
    assert op.t_args == (3,) and not op.replace(epsilon=0).t_args
    assert ndops.execute(rebuilt(op))[0].tolist() == [[-0.5, 0.5]]
    graph = ndops.Graph()
    nn.layer_norm(graph.placeholder("x", (None, 2)), [1, 1], epsilon=3).rename("y")
    with warnings.catch_warnings(action="ignore"):
        graph.save(tmp_path / "norm.fb")
    loaded = ndops.Graph.load(tmp_path / "norm.fb")
    assert loaded.run({"x": [[1, 3]]}, "y")["y"].tolist() == [[-0.5, 0.5]]


def test_a_negative_epsilon_is_refused():
    with pytest.raises(OpError, match=r"requires epsilon >= 0 \("):
        nn.layer_norm([[1.0, 3.0]], [1, 1], epsilon=-1)


@pytest.mark.parametrize("axis", [0, 1])
def test_long_slices_do_not_drift(axis):
    x = np.tile(np.float32([[200.3, 1.1], [210.7, 1.3]]), (2**19, 1))
    x = np.ascontiguousarray(x.T) if axis else x
    assert_allclose(np.abs(nn.standardize(x, axis)), 1, rtol=1e-4)
