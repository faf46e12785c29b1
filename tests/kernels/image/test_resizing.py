import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import map_coordinates

from ndops import Graph, OpError, image, ops
from tests.support.draws import Draws
from tests.support.samples import differs

NAN_AT_INACTIVE_UNITS = dict.fromkeys(
    ["resize_bilinear", "resize_images", "image_resize"],
    "The gradient is a product with a dense matrix of weights, whose zeros meet the infinity.",
)

SINGLE = (
    "A single image, with 3 axes, is resized as a batch of one; "
    "ND4J takes its sizes from the wrong axes."
)
DIFFERENCES = {
    "resize_area": "With `align_corners`, an axis of one pixel is repeated, where ND4J gives NaN.",
    "resize_images": 'The method "bicubic" is `resize_bicubic`; '
    f"ND4J leaves its output unwritten. {SINGLE}",
    "image_resize": "With `preserve_aspect_ratio`, pixels are placed for the width of the result; "
    f"ND4J places them for the width that was given. {SINGLE}",
}
METHODS = [
    "bilinear",
    "nearest",
    "bicubic",
    "area",
    "gaussian",
    "lanczos3",
    "lanczos5",
    "mitchellcubic",
]
CHANGES_NOTHING = {
    "image_resize.exclude_outside": "The nearest pixel is never one outside the image.",
    "image_resize.antialias": 'With "area", every old pixel counts already.',
}


def samples():
    draw = Draws("resize_bilinear")
    yield ops.ResizeBilinear(draw.normal(2, 2, 3, 2), (3, 4))
    yield ops.ResizeBilinear(draw.normal(5, 3, 1, dtype=np.float32), (3, 5), align_corners=True)
    yield ops.ResizeBilinear(draw.integers(0, 99, 1, 3, 5, 1), (5, 2), half_pixel_centers=True)

    draw = Draws("resize_nearest_neighbor")
    yield ops.ResizeNearestNeighbor(draw.normal(2, 2, 3, 2), (3, 4))
    yield ops.ResizeNearestNeighbor(
        draw.normal(4, 3, 1, dtype=np.float32), (3, 5), align_corners=True
    )
    yield ops.ResizeNearestNeighbor(
        draw.integers(0, 99, 1, 3, 6, 1), (5, 3), half_pixel_centers=True
    )

    draw = Draws("resize_bicubic")
    yield ops.ResizeBicubic(draw.normal(1, 3, 3, 2), (4, 5))
    yield ops.ResizeBicubic(draw.normal(6, 3, 1, dtype=np.float32), (4, 6), align_corners=True)
    yield ops.ResizeBicubic(draw.integers(0, 99, 1, 3, 7, 1), (7, 4), half_pixel_centers=True)

    draw = Draws("resize_area")
    yield ops.ResizeArea(draw.normal(2, 5, 2, 2), (2, 3))
    yield ops.ResizeArea(draw.normal(4, 3, 3, dtype=np.float32), (3, 4), align_corners=True)
    yield ops.ResizeArea(draw.integers(0, 99, 1, 3, 7, 1), (7, 3))
    yield differs(ops.ResizeArea(draw.normal(1, 1, 3, 1), 2, align_corners=True))

    draw = Draws("resize_images")
    yield ops.ResizeImages(draw.normal(2, 2, 3, 2), (3, 4))
    yield ops.ResizeImages(
        draw.normal(1, 4, 3, 1, dtype=np.float32), (3, 5), "nearest", align_corners=True
    )
    yield ops.ResizeImages(
        draw.integers(0, 99, 1, 3, 4, 1), (4, 2), "area", preserve_aspect_ratio=True
    )
    yield differs(ops.ResizeImages(draw.normal(1, 3, 3, 1), 4, "bicubic"))

    draw = Draws("image_resize")
    for method in METHODS:
        yield ops.Resize(draw.normal(1, 3, 7, 1), (5, 3), method=method)
        yield ops.Resize(
            draw.normal(1, 8, 2, 2, dtype=np.float32),
            3,
            method=method,
            antialias=method != "nearest",
        )
    x = draw.integers(0, 99, 1, 3, 4, 1)
    yield ops.Resize(
        x, (6, 2), method="nearest", coordinates="asymmetric", nearest_mode="round_prefer_floor"
    )
    yield ops.Resize(
        x, (5, 2), method="nearest", coordinates="half_pixel", nearest_mode="round_prefer_ceil"
    )
    yield ops.Resize(draw.normal(2, 3, 4, 1), (3, 7), method="nearest", nearest_mode="ceil")
    yield ops.Resize(
        x,
        5,
        method="bicubic",
        coordinates="asymmetric",
        cubic_coefficient=-0.75,
        exclude_outside=False,
    )
    yield ops.Resize(x, 5, method="bicubic", coordinates="half_pixel_nn")


def row(values):
    return np.reshape(values, (1, -1, 1))


@pytest.mark.parametrize("size", [(9, 4), (2, 13), (5, 7)])
@pytest.mark.parametrize(
    ("options", "position"),
    [
        ({}, lambda old, new: np.arange(new) * old / new),
        ({"align_corners": True}, lambda old, new: np.linspace(0, old - 1, new)),
        ({"half_pixel_centers": True}, lambda old, new: (np.arange(new) + 0.5) * old / new - 0.5),
    ],
)
def test_bilinear_is_scipys_interpolation(size, options, position):
    x = Draws("bilinear").normal(5, 7)
    expected = map_coordinates(
        x, np.meshgrid(*map(position, x.shape, size), indexing="ij"), order=1, mode="nearest"
    )
    assert_allclose(
        image.resize_bilinear(x[..., None], size, **options)[..., 0], expected, atol=1e-5
    )
    if "half_pixel_centers" in options:
        assert_allclose(image.resize(x[..., None], size)[..., 0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0, 1, 2]),
        ({"align_corners": True}, [0, 2, 3]),
        ({"half_pixel_centers": True}, [0, 2, 3]),
    ],
)
def test_nearest_neighbor(options, expected):
    assert_array_equal(
        image.resize_nearest_neighbor(row(range(4)), (1, 3), **options).ravel(), expected
    )


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("floor", [0, 0, 0, 0, 1]),
        ("round_prefer_floor", [0, 0, 0, 1, 1]),
        ("round_prefer_ceil", [0, 0, 1, 1, 1]),
        ("ceil", [0, 1, 1, 1, 1]),
    ],
)
def test_nearest_modes(mode, expected):
    result = image.resize(
        row([0, 1]), (1, 8), method="nearest", coordinates="asymmetric", nearest_mode=mode
    )
    assert_array_equal(result.ravel()[:5], expected)


def test_bicubic_is_a_catmull_rom_spline_away_from_the_edges():
    x = Draws("bicubic").normal(8)
    expected = CubicHermiteSpline(range(8), x, np.gradient(x))((np.arange(32) + 0.5) / 4 - 0.5)
    for result in (
        image.resize_bicubic(row(x), (1, 32), half_pixel_centers=True),
        image.resize(row(x), (1, 32), method="bicubic"),
        image.resize(row(x), (1, 32), method="bicubic", antialias=True),
    ):
        assert_allclose(result.ravel()[6:-6], expected[6:-6], atol=1e-5)


@pytest.mark.parametrize("size", [(3, 2), (7, 9), (1, 1)])
def test_area_is_the_mean_over_a_common_refinement(size):
    x = Draws("area").normal(5, 4)
    expected = np.kron(x, np.ones(size)).reshape(size[0], 5, size[1], 4).mean((1, 3))
    assert_allclose(image.resize_area(x[..., None], size)[..., 0], expected, atol=1e-5)
    assert_allclose(image.resize(x[..., None], size, method="area")[..., 0], expected, atol=1e-5)


@pytest.mark.parametrize("new", [4, 16])
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize(
    ("method", "weight"),
    [
        ("bilinear", lambda at: max(1 - at, 0)),
        ("gaussian", lambda at: np.exp(-((at / 0.5) ** 2) / 2) * (at < 1.5)),
        ("lanczos3", lambda at: np.sinc(at) * np.sinc(at / 3) * (at < 3)),
        ("lanczos5", lambda at: np.sinc(at) * np.sinc(at / 5) * (at < 5)),
        (
            "mitchellcubic",
            lambda at: max(2 - at, 0) ** 2 * (8 - 7 * at) + 4 * max(1 - at, 0) ** 2 * (7 * at - 4),
        ),
    ],
)
def test_filters_are_a_plain_loops(method, weight, antialias, new):
    x, scale = Draws("filters").normal(11), 11 / new
    width = max(scale, 1) if antialias else 1
    expected = [
        np.average(
            x, weights=[weight(abs(old + 0.5 - (at + 0.5) * scale) / width) for old in range(11)]
        )
        for at in range(new)
    ]
    assert_allclose(
        image.resize(row(x), (1, new), method=method, antialias=antialias).ravel(),
        expected,
        atol=1e-5,
    )


@pytest.mark.parametrize("method", METHODS[:4])
def test_resize_images_picks_a_method(method):
    x = Draws("methods").integers(0, 99, 3, 4, 2)
    function = getattr(image, f"resize_{method}".replace("nearest", "nearest_neighbor"))
    expected = function(x[None], (5, 7), align_corners=True)[0].astype(np.float32)
    result = image.resize_images(x, (5, 1), method, align_corners=True, preserve_aspect_ratio=True)
    assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("method", METHODS)
def test_a_single_image_keeps_its_aspect_ratio(method):
    x = Draws("aspect").normal(3, 4, 2)
    result = image.resize(x, (5, 1), method=method, preserve_aspect_ratio=True)
    assert_array_equal(result, image.resize(x[None], (5, 7), method=method)[0])


@pytest.mark.parametrize("channels", [3, 5])
def test_a_large_batch_is_its_images_one_by_one(channels):
    batch = Draws("batch").normal(70, 20, 30, channels)
    expected = [image.resize_bilinear(picture, (13, 41)) for picture in batch]
    assert_allclose(image.resize_bilinear(batch, (13, 41)), expected)


def test_a_lone_pixel_is_repeated():
    assert_array_equal(image.resize_area([[[3.0]]], 2, align_corners=True), np.full((2, 2, 1), 3))


def test_infinity_reaches_only_the_pixels_that_it_has_a_part_in():
    assert_array_equal(
        image.resize_bilinear(row([1, np.inf, 3]), (1, 6)).ravel(),
        [1, np.inf, np.inf, np.inf, 3, 3],
    )


@pytest.mark.parametrize("function", [image.resize, image.resize_nearest_neighbor])
def test_empty_tensors(function):
    assert function(np.ones((0, 2, 2, 3)), 4).shape == (0, 4, 4, 3)
    assert function(np.ones((2, 2, 3)), (0, 4)).shape == (0, 4, 3)


@pytest.mark.parametrize(
    ("function", "change", "message"),
    [
        (image.resize_area, {"x": np.ones((2, 2))}, "3 or 4 axes"),
        (image.resize_area, {"x": np.ones((1, 1, 2, 2, 1))}, "3 or 4 axes"),
        (image.resize_area, {"x": np.ones((0, 2, 1))}, "no pixels"),
        (
            image.resize,
            {"x": np.ones((2, 0, 1)), "size": (3, 0), "preserve_aspect_ratio": True},
            "no pixels",
        ),
        (image.resize_bicubic, {"size": -1}, "negative"),
        (
            image.resize_bilinear,
            {"align_corners": True, "half_pixel_centers": True},
            "not .align_corners and half_pixel_centers",
        ),
        (image.resize, {"coordinates": "asymmetric"}, "requires .*coordinates in"),
        (
            image.resize,
            {"method": "bicubic", "antialias": True, "exclude_outside": False},
            "requires .*and exclude_outside",
        ),
    ],
)
def test_bad_calls(function, change, message):
    with pytest.raises(OpError, match=message):
        function(**{"x": np.ones((2, 2, 1)), "size": 3} | change)


@pytest.mark.parametrize("channels", [3, 5])
@pytest.mark.parametrize("size", [(5, 2), (0, 2), (2, 0)])
@pytest.mark.parametrize("is_ranked", [True, False])
def test_the_gradient_is_the_transpose_of_the_resize(channels, size, is_ranked):
    shape = (2, 3, 4, channels)
    weights = np.random.default_rng(0).normal(size=(2, *size, channels))
    graph = Graph()
    x = graph.placeholder("x", (None, *shape[1:]) if is_ranked else None, np.float64)
    loss = (image.resize_bilinear(x, size) * weights).sum()
    units = np.eye(np.prod(shape)).reshape(-1, *shape)
    expected = [(image.resize_bilinear(unit, size) * weights).sum() for unit in units]
    found = graph.gradients({"x": np.ones(shape)}, loss, ["x"])["x"]
    assert_allclose(found, np.reshape(expected, shape), atol=1e-12)
