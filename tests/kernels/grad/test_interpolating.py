import pytest

from ndops import image, ops
from tests.kernels.image import test_resize_nd
from tests.support.draws import Draws
from tests.support.windows import assert_is_gradient, backward_of

CHANGES_NOTHING = {
    "interpolate_bp.exclude_outside": "The nearest pixel is never one outside the image."
}


def samples():
    draw = Draws("interpolate_bp")
    return [backward_of(op, ops.InterpolateBp, draw) for op in test_resize_nd.samples()]


@pytest.mark.parametrize("op", samples())
def test_it_is_the_slope_of_the_forward_op(op):
    assert_is_gradient(op, image.interpolate)
