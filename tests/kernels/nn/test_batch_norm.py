import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, nn, ops
from tests.support.draws import Draws

GRADIENT_WRONG_WHEN_EXTREME = {
    "fused_batch_norm": "The gradient goes by way of the batch's variance, which itself does not "
    "fit.",
}


def samples():
    draw = Draws("batch_norm")

    def vectors(count, *shape, dtype=np.float64):
        return draw.positive(count, *shape, dtype=dtype)

    narrow = {"dtype": np.float32}
    yield ops.BatchNorm(draw.normal(4, 3), *vectors(4, 3), axis=1)
    yield ops.BatchNorm(draw.normal(2, 3, 2, 2, **narrow), *vectors(3, 3, **narrow), axis=1)
    yield ops.BatchNorm(draw.normal(2, 3, 2), *vectors(2, 2, 1, 2), axis=(0, 2), epsilon=0.1)
    yield ops.BatchNorm(draw.normal(3, 2), *vectors(2, 2), beta=draw.normal(2), axis=1)
    yield ops.BatchNorm(draw.normal(3, 2), *vectors(4, 2))
    yield ops.FusedBatchNorm(draw.normal(2, 2, 2, 3), *vectors(2, 3))
    yield ops.FusedBatchNorm(
        draw.normal(2, 3, 1, 2, **narrow),
        *vectors(2, 3, **narrow),
        data_format="NCHW",
        epsilon=1e-4,
    )
    yield ops.FusedBatchNorm(draw.normal(1, 2, 3, 2), *vectors(4, 2), training=False, epsilon=0.1)
    yield ops.FusedBatchNorm(
        draw.normal(2, 2, 3, 1), *vectors(4, 2), data_format="NCHW", training=False
    )


@pytest.mark.parametrize("axis", [(1,), (-1,), (0, 2)])
def test_batch_norm_matches_a_loop(axis):
    draw = Draws("loop")
    x = draw.normal(2, 3, 4)
    shape = (2, 1, 4) if len(axis) > 1 else (x.shape[axis[0]],)
    mean, variance, gamma, beta = draw.positive(4, *shape)
    result = nn.batch_norm(x, mean, variance, gamma, beta, axis=axis, epsilon=0.25)
    for at, value in np.ndenumerate(x):
        own = (at[0], 0, at[2]) if len(axis) > 1 else at[axis[0]]
        score = (value - mean[own]) / (variance[own] + 0.25) ** 0.5
        assert result[at] == pytest.approx(gamma[own] * score + beta[own])


@pytest.mark.parametrize(("data_format", "axis"), [("NHWC", 3), ("NCHW", 1)])
def test_fused_batch_norm_measures_the_batch(data_format, axis):
    draw = Draws("fused")
    x, (scale, offset) = draw.normal(4, 3, 2, 3), draw.normal(2, 3)
    channels = np.moveaxis(x, axis, 0).reshape(3, -1)
    mean, variance = channels.mean(1), channels.var(1)
    expected = nn.batch_norm(x, mean, variance, scale, offset, axis=axis, epsilon=0.001)
    trained = nn.fused_batch_norm(x, scale, offset, data_format=data_format)
    assert_allclose(trained.output, expected)
    assert_allclose(trained[1:], [mean, channels.var(1, ddof=1)])
    frozen = nn.fused_batch_norm(
        x, scale, offset, mean, variance, data_format=data_format, training=False
    )
    assert_allclose(frozen.output, expected)


def test_narrow_images_keep_wide_statistics():
    results = nn.fused_batch_norm(np.ones((2, 1, 1, 3), np.float16), *np.ones((2, 3), np.float32))
    assert [output.dtype for output in results] == [np.float16, np.float32, np.float32]


def test_bad_calls():
    with pytest.raises(OpError, match=r"variance must have shape \(3,\)"):
        nn.batch_norm(np.ones((2, 3)), np.ones(3), np.ones(1))
    with pytest.raises(OpError, match=r"training == \(mean is None\)"):
        nn.fused_batch_norm(np.ones((1, 1, 1, 1)), [1.0], [0.0], training=False)


def test_training_on_values_whose_squares_overflow():
    x = np.float32([-1, 1, 0, 0]).reshape(4, 1, 1, 1)
    output, _, variance = nn.fused_batch_norm(
        x * np.float32(2e19), np.float32([1]), np.float32([0])
    )
    assert_allclose(output, x * 2**0.5, rtol=1e-6)
    assert_allclose(variance, [8e38 / 3], rtol=1e-6)


def test_training_gradient_of_a_large_float16_batch():
    draw, found = Draws("float16 batch"), []
    x, slope = draw.normal(2, 80, 30, 30, 1, dtype=np.float16)
    for dtype in (np.float16, np.float64):
        graph = ndops.Graph()
        images, ones = graph.variable("x", (x * 100).astype(dtype)), np.ones(1, dtype)
        weighted = nn.fused_batch_norm(images, ones, ones).output * slope.astype(dtype)
        found.append(graph.gradients({}, weighted, ["x"])["x"])
    assert_allclose(*found, atol=1e-4)
