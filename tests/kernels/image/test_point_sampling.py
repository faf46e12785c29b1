import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from ndops import OpError, image, ops
from tests.support.draws import Draws

BOXES = np.array([[0.3, 0.6, 3.4, 2.7], [1.2, 0.17, 1.93, 3.3]])

NAN_AT_INACTIVE_UNITS = {
    "grid_sample": "A pixel outside the image has a weight of 0, which multiplies."
}
HIDES_NAN = dict.fromkeys(
    ["grid_sample", "roi_align"], "A point that lies nowhere may weigh no pixel."
)


def samples():
    draw = Draws("sampling")
    yield ops.GridSample(draw.normal(2, 2, 3, 4), draw.normal(2, 2, 3, 2))
    yield ops.GridSample(draw.normal(1, 2, 5), draw.normal(1, 4, 1), padding_mode="border")
    x, grid = (draw.normal(*shape, dtype=np.float32) for shape in ((1, 1, 4, 4), (1, 2, 2, 2)))
    yield ops.GridSample(x, grid, method="cubic", padding_mode="reflection", align_corners=True)
    yield ops.GridSample(draw.normal(1, 1, 2, 3, 2), draw.normal(1, 2, 1, 2, 3), method="nearest")
    yield ops.RoiAlign(draw.normal(2, 2, 4, 5), BOXES, [1, 0], 2, 2)
    yield ops.RoiAlign(x, np.float32(BOXES), [0, 0], 1, 2, sampling_ratio=2, half_pixel=False)
    yield ops.RoiAlign(draw.normal(1, 1, 3, 3), BOXES, [0, 0], 2, 1, spatial_scale=0.6, mode="max")


@pytest.mark.parametrize(
    ("padding_mode", "mode"), [("zeros", "grid-constant"), ("border", "nearest")]
)
def test_grid_sample_is_scipys_map_coordinates(padding_mode, mode):
    draw = Draws(padding_mode)
    x, grid = draw.normal(1, 1, 4, 6), draw.normal(1, 3, 5, 2)
    pixels = [((grid[0, ..., at] + 1) * size - 1) / 2 for at, size in ((1, 4), (0, 6))]
    wanted = ndimage.map_coordinates(x[0, 0], pixels, order=1, mode=mode)
    assert_allclose(image.grid_sample(x, grid, padding_mode=padding_mode)[0, 0], wanted, atol=1e-12)


@pytest.mark.parametrize("sampling_ratio", [0, 3])
def test_a_bin_on_a_slope_has_the_value_at_its_centre(sampling_ratio):
    slope = np.arange(8.0)[:, None] * 10 + np.arange(9)
    bins = image.roi_align(
        slope[None, None], [[1, 2, 7, 6]], [0], 2, 3, sampling_ratio=sampling_ratio
    )
    assert_allclose(bins[0, 0], np.array([[2.5], [4.5]]) * 10 + [1.5, 3.5, 5.5])


def test_a_box_in_no_image_is_refused():
    with pytest.raises(OpError, match="box_indices"):
        image.roi_align(np.ones((1, 1, 2, 2)), BOXES, [0, 1], 1, 1)
