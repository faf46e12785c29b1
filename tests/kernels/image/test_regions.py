import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import map_coordinates

import ndops
from ndops import OpError, image, ops
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.windows import (
    windows,
)

DIFFERENCES = {
    "crop_and_resize": "Boxes keep their fractions on integer images, and pixels are rounded; "
    "ND4J truncates both. "
    "An index past the batch is refused, where ND4J leaves that crop unwritten. "
    "A box with a NaN gives a crop of NaNs.",
    "extract_image_patches": 'The mode "same" centres the windows, as in TensorFlow. ND4J starts '
    "them 1 pixel ahead of the image if size times dilation is at least 3, and else at its edge.",
}


def samples():
    draw = Draws("crop_and_resize")
    boxes = np.array([[0.1, 0.15, 0.8, 0.9], [0.95, 0.3, 0.2, 0.6], [0.3, 0.1, 0.7, 0.45]])
    yield ops.CropAndResize(draw.normal(2, 3, 4, 2), boxes, [1, 0, 1], (2, 3))
    x, wide = draw.normal(1, 4, 5, 1, dtype=np.float32), np.float32([[-0.3, 0.2, 0.9, 1.3]])
    yield ops.CropAndResize(x, wide, [0], 4, extrapolation_value=7.0)
    yield ops.CropAndResize(draw.normal(2, 5, 4, 1), boxes[:2], [0, 1], (3, 2), method="nearest")
    yield ops.CropAndResize(draw.normal(1, 3, 3, 2), boxes[:1], [0], (1, 2))
    yield differs(ops.CropAndResize(draw.integers(0, 99, 1, 3, 3, 1), boxes[:1], [0], 2))

    draw = Draws("extract_image_patches")
    yield ops.ExtractImagePatches(draw.normal(2, 3, 3, 2), 2)
    yield ops.ExtractImagePatches(
        draw.normal(1, 3, 4, 1, dtype=np.float32), (3, 2), padding_mode="same"
    )
    yield ops.ExtractImagePatches(
        draw.integers(0, 99, 1, 5, 6, 1), 2, stride=(2, 3), dilation=(2, 1)
    )
    yield differs(
        ops.ExtractImagePatches(draw.normal(1, 4, 2, 1), (3, 1), stride=2, padding_mode="same")
    )


@pytest.mark.parametrize(("method", "order"), [("bilinear", 1), ("nearest", 0)])
def test_crops_are_scipys_interpolation(method, order):
    draw = Draws("crops")
    x, boxes, indices = draw.normal(2, 6, 7, 1), draw.uniform(-0.3, 1.3, 5, 4), [0, 1, 1, 0, 1]
    crops = image.crop_and_resize(x, boxes, indices, (4, 5), method=method, extrapolation_value=9)
    for crop, (top, left, bottom, right), index in zip(crops, boxes, indices, strict=True):
        grid = np.meshgrid(
            5 * np.linspace(top, bottom, 4), 6 * np.linspace(left, right, 5), indexing="ij"
        )
        assert_allclose(
            crop[..., 0], map_coordinates(x[index, ..., 0], grid, order=order, cval=9), atol=1e-12
        )


@pytest.mark.parametrize("size", [2, 7, 50])
def test_the_whole_image_is_resized_with_aligned_corners(size):
    x = Draws("whole").normal(1, 4, 6, 2, dtype=np.float32)
    crops = image.crop_and_resize(x, [[0, 0, 1, 1]], [0], size, extrapolation_value=99)
    assert_allclose(crops, image.resize_bilinear(x, size, align_corners=True), atol=1e-5)


def test_integer_images_take_fractional_boxes():
    x = np.uint8([200, 101, 0]).reshape(1, 1, 3, 1)
    crops = image.crop_and_resize(x, [[0, 0.25, 0, 0.75]], [0], (1, 2))
    assert_array_equal(crops.ravel(), np.uint8([150, 50]), strict=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"box_indices": [1]}, "out of range"),
        ({"box_indices": [0, 0]}, 'box_indices must have shape "n"'),
        ({"boxes": [[0, 0, 1]]}, "boxes must have shape"),
        ({"size": 0}, "min.size. >= 1"),
    ],
)
def test_bad_crops(change, message):
    arguments = {"x": np.ones((1, 2, 2, 1)), "boxes": [[0, 0, 1, 1]], "box_indices": [0], "size": 2}
    with pytest.raises(OpError, match=message):
        image.crop_and_resize(**arguments | change)


@pytest.mark.parametrize("padding_mode", ["valid", "same"])
def test_patches_are_a_plain_loops(padding_mode):
    x = Draws("patches").integers(1, 99, 2, 7, 6, 3)
    options = {"stride": (1, 2), "dilation": (1, 2), "padding_mode": padding_mode}
    counts, reads = windows((7, 6), (5, 2), **options)
    expected = np.zeros((2, *counts, 5, 2, 3), x.dtype)
    for window, tap, element in reads:
        expected[:, *window, *tap] = x[:, *element]
    result = image.extract_image_patches(x, (5, 2), **options)
    assert_array_equal(result, expected.reshape(2, *counts, -1), strict=True)


def test_same_patches_never_skip_the_start():
    x = np.arange(6).reshape(1, 1, 6, 1)
    assert_array_equal(
        image.extract_image_patches(x, 1, stride=3, padding_mode="same").ravel(), [0, 3]
    )


def test_a_patch_must_fit():
    with pytest.raises(OpError, match="does not fit"):
        image.extract_image_patches(np.ones((1, 2, 2, 1)), 3, stride=2)


def test_a_crop_of_integers_is_rounded():
    crops = image.crop_and_resize(np.uint8([[[[254], [255]]]]), [[0, 0, 1, 1]], [0], (1, 4))
    assert crops.ravel().tolist() == [254, 254, 255, 255]


def test_a_size_that_only_a_run_can_tell_leaves_the_other_sizes_known():
    graph = ndops.Graph()
    x, size = (
        graph.placeholder("x", (None, None, None, 3)),
        graph.placeholder("size", (2,), "int32"),
    )
    assert ndops.image.crop_and_resize(x, np.zeros((5, 4)), [0] * 5, size).shape == (
        5,
        None,
        None,
        3,
    )
