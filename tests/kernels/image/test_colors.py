import colorsys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import image, ops
from tests.support.draws import Draws
from tests.support.samples import differs

NAN_AT_INACTIVE_UNITS = {
    "adjust_saturation": "The gradient goes by way of hue, saturation and value, which"
    " mix the channels."
}


def pixels(draw, *shape, dtype=np.float64):
    """Values between 0 and 1, no two alike."""
    size = np.prod(shape)
    values = (draw.rng.permutation(size) + draw.uniform(1, 1.5, size)) / (size + 2)
    return values.round(3).reshape(shape).astype(dtype)


DIFFERENCES = {
    "rgb_to_grs": "Integers are rounded, and a gray keeps its level. ND4J turns 255 into 254.",
}


def samples():
    conversions = (
        ops.RgbToHsv,
        ops.HsvToRgb,
        ops.RgbToYiq,
        ops.YiqToRgb,
        ops.RgbToYuv,
        ops.YuvToRgb,
    )
    for op in (*conversions, ops.RgbToGrayscale):
        draw = Draws(op.__name__)
        yield op(pixels(draw, 2, 3))
        yield op(pixels(draw, 2, 3, 2, dtype=np.float32), axis=1)
        yield op(pixels(draw, 3, 8), axis=-2)
        yield op(pixels(draw, 3))
    yield ops.HsvToRgb(
        np.float64([[h, 0.5, 0.8] for h in (-0.1, 0.1, 0.2, 0.4, 0.6, 0.7, 0.9, 1.2)])
    )
    yield differs(ops.RgbToGrayscale(Draws("rgb_to_grs").integers(-50, 256, 4, 3)))
    for op in (ops.AdjustContrast, ops.AdjustContrastV2):
        draw = Draws(op.__name__)
        yield op(pixels(draw, 2, 2, 2, 3), 1.5)
        yield op(pixels(draw, 2, 3, 1, dtype=np.float32), 0.25)
        yield op(pixels(draw, 2, 1, 2, 2, 2), -2.0)
    for op, amounts in (
        (ops.AdjustHue, (0.13, -0.41, 0.87)),
        (ops.AdjustSaturation, (0.6, -0.5, 1.7)),
    ):
        draw = Draws(op.__name__)
        yield op(pixels(draw, 2, 2, 3), amounts[0])
        yield op(pixels(draw, 3, 2, 2, dtype=np.float32), amounts[1], axis=0)
        yield op(pixels(draw, 2, 3, 2, 2), amounts[2], axis=1)


RANDOM = Draws("colors").uniform(0, 1, 60, 3)
CORNERS = np.float64(list(np.ndindex(2, 2, 2)))
X = np.concatenate([RANDOM, CORNERS]).reshape(2, 2, 17, 3)


def per_pixel(function, x):
    return np.apply_along_axis(lambda pixel: np.float64(function(*pixel)), -1, x)


@pytest.mark.parametrize("name", ["rgb_to_hsv", "hsv_to_rgb"])
def test_hsv_is_that_of_colorsys(name):
    expected = per_pixel(getattr(colorsys, name), X)
    assert_allclose(getattr(image, name)(X), expected, atol=1e-12)
    assert_allclose(getattr(image, name)(X.T, axis=0), expected.T, atol=1e-12)


def test_yiq_is_close_to_the_fcc_form_in_colorsys():
    assert_allclose(image.rgb_to_yiq(X), per_pixel(colorsys.rgb_to_yiq, X), atol=0.006)
    # The two matrices are inverses to four digits only.
    assert_allclose(image.yiq_to_rgb(image.rgb_to_yiq(X)), X, atol=1e-4)


def test_yuv_holds_scaled_differences_from_luma():
    luma = X @ [0.299, 0.587, 0.114]
    expected = np.stack([luma, 0.4921 * (X[..., 2] - luma), 0.8773 * (X[..., 0] - luma)], -1)
    assert_allclose(image.rgb_to_yuv(X), expected, atol=1e-4)
    assert_allclose(image.yuv_to_rgb(expected), X, atol=1e-4)


def test_grayscale_is_a_weighted_sum_that_keeps_each_integer_gray():
    assert_allclose(image.rgb_to_grayscale(X), X @ [[0.2989], [0.587], [0.114]])
    for levels in (np.arange(256, dtype=np.uint8), np.arange(2**16, dtype=np.uint16)):
        grays = image.rgb_to_grayscale(np.stack([levels] * 3), axis=0)
        assert_array_equal(grays[0], levels, strict=True)


@pytest.mark.parametrize(
    ("function", "axes"), [(image.adjust_contrast, (0, 1, 2)), (image.adjust_contrast_v2, (1, 2))]
)
def test_contrast_keeps_the_mean_and_scales_the_spread(function, axes):
    assert_allclose(function(X, 3).mean(axes), X.mean(axes))
    assert_allclose(function(X, 3).std(axes), 3 * X.std(axes))


def test_a_third_of_a_turn_of_hue_rotates_the_channels():
    assert_allclose(image.adjust_hue(X, 1 / 3), np.roll(X, 1, -1), atol=1e-12)
    assert_allclose(image.adjust_hue(X, -1 / 3), np.roll(X, -1, -1), atol=1e-12)


@pytest.mark.parametrize("factor", [-1, 0.5, 3])
def test_saturation_is_scaled_and_clipped(factor):
    def adjusted(*rgb):
        hue, saturation, value = colorsys.rgb_to_hsv(*rgb)
        return colorsys.hsv_to_rgb(hue, np.clip(saturation * factor, 0, 1), value)

    assert_allclose(image.adjust_saturation(X, factor), per_pixel(adjusted, X), atol=1e-12)


@pytest.mark.parametrize(
    "function", [image.adjust_hue, image.adjust_saturation, image.adjust_contrast]
)
def test_empty_images_stay_empty(function):
    assert function(X[:0], 0.5).shape == X[:0].shape


def test_bad_calls_are_refused():
    with pytest.raises(ValueError, match="channels"):
        image.rgb_to_yuv(np.ones((3, 6)))
    with pytest.raises(ValueError, match="-1 <= delta <= 1"):
        image.adjust_hue(X, 1.5)
    with pytest.raises(ValueError, match=r"requires x\.ndim >= 3"):
        image.adjust_contrast(RANDOM, 2)


@pytest.mark.parametrize(
    ("adjust", "amount"), [(image.adjust_hue, 0.0), (image.adjust_saturation, 1.0)]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_idle_adjustment_passes_the_gradient_on_where_channels_tie(adjust, amount, dtype):
    corners = [[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1]]
    pixels = (0.2 + 0.6 * np.array([corners])).astype(dtype)
    weights = np.arange(1, 19, dtype=dtype).reshape(pixels.shape)
    _, gradient = ndops.value_and_grad(lambda x: (adjust(x, amount) * weights).sum())(pixels)
    np.testing.assert_allclose(gradient, weights, rtol=1e-4)
