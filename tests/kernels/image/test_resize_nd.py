import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, OpError, image, ops
from ndops_runtime.formulas.expansion import expand_definition
from tests.support.draws import Draws

CHANGES_NOTHING = {
    "interpolate.exclude_outside": "The nearest pixel is never one outside the image."
}


def samples():
    draw = Draws("interpolate")
    yield ops.Interpolate(draw.normal(2, 3, 4), (5, 3))
    yield ops.Interpolate(
        draw.normal(2, 3), scales=(1.5, 2), method="nearest", nearest_mode="floor"
    )
    x = draw.normal(7, 2, dtype=np.float32)
    yield ops.Interpolate(x, 3, axis=0, method="cubic", antialias=True, exclude_outside=True)
    yield ops.Interpolate(draw.normal(1, 4), 5, region=(0.25, 1.5))
    yield ops.Interpolate(draw.normal(5), 3, 0.7, coordinates="half_pixel_symmetric")


STEPS = np.arange(7)


@pytest.mark.parametrize(
    ("coordinates", "positions"),
    [
        ("half_pixel", (STEPS + 0.5) / 1.5 - 0.5),
        ("pytorch_half_pixel", (STEPS + 0.5) / 1.5 - 0.5),
        ("asymmetric", STEPS / 1.5),
        ("align_corners", np.linspace(0, 4, 7)),
        ("half_pixel_nn", (STEPS + 0.5) / 1.5),
        ("half_pixel_symmetric", 2 + (STEPS - 3) / 1.5),
    ],
)
def test_linear_is_numpys_interp(coordinates, positions):
    x = Draws(coordinates).normal(5)
    found = image.interpolate(x, scales=1.5, coordinates=coordinates)
    assert_allclose(found, np.interp(positions, np.arange(5), x), atol=1e-12)


def test_the_cubic_with_a_slope_of_a_half_keeps_a_parabola():
    found = image.interpolate(
        np.arange(6.0) ** 2, 21, method="cubic", cubic_coefficient=-0.5, coordinates="align_corners"
    )
    assert_allclose(found[4:-4], np.linspace(1, 4, 13) ** 2)


@pytest.mark.parametrize(
    ("nearest_mode", "expected"),
    [
        ("floor", "aabb"),
        ("ceil", "abbb"),
        ("round_prefer_floor", "aabb"),
        ("round_prefer_ceil", "abbb"),
    ],
)
def test_nearest_takes_any_dtype(nearest_mode, expected):
    options = {"method": "nearest", "coordinates": "asymmetric", "nearest_mode": nearest_mode}
    assert "".join(image.interpolate(["a", "b"], 4, **options)) == expected


def test_antialias_agrees_with_resize():
    x = Draws("antialias").normal(1, 11, 9, 2, dtype=np.float32)
    found = image.interpolate(x, (4, 3), axis=(1, 2), antialias=True, exclude_outside=True)
    assert_allclose(found, image.resize(x, (4, 3), method="bilinear", antialias=True), atol=1e-6)


@pytest.mark.parametrize("method", ["nearest", "linear"])
def test_a_region_is_zero_outside(method):
    found = image.interpolate([1.0, 2.0, 3.0], 4, region=(0.5, 2), method=method)
    assert found.tolist() == [2, 3, 0, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "a size or scales"),
        ({"size": (2, 2), "axis": 0}, "disagree"),
        ({"size": (2, 2), "axis": (1, -1)}, "twice"),
        ({"size": (2, 2, 2)}, "out of range"),
        ({"scales": 0.0}, "cannot have"),
        ({"size": -1}, "cannot have"),
        ({"x": [[1]], "size": 2}, "needs floats"),
    ],
)
def test_bad_calls(options, message):
    with pytest.raises(OpError, match=message):
        image.interpolate(**{"x": np.ones((2, 3))} | options)


def test_a_size_of_unknown_length_leaves_only_the_rank_known():
    graph = Graph()
    y = image.interpolate(np.float64([[0, 4]]), graph.placeholder("size", (None,), np.int64))
    assert y.shape == (None, None)
    assert graph.run({"size": [4]}, [y])[y.name].tolist() == [[0, 1, 3, 4]]


def test_the_definition_reads_a_fed_size():
    graph = Graph()
    y = image.interpolate(np.float64([[0, 4]]), graph.placeholder("size", (1,), np.int64))
    (expanded,) = expand_definition(y.op)
    assert graph.run({"size": [4]}, [expanded])[expanded.name].tolist() == [[0, 1, 3, 4]]
