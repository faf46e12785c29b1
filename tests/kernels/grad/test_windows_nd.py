import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import ops
from tests.kernels.cnn import test_convolution_nd, test_pooling_nd
from tests.support.draws import Draws
from tests.support.samples import function_of, with_floats
from tests.support.windows import backward_of, slopes

BACKWARD = {
    ops.ConvNd: (ops.ConvNdWeightsBp, "weights"),
    ops.MaxPoolNd: (ops.MaxPoolNdBp, "x"),
    ops.AvgPoolNd: (ops.AvgPoolNdBp, "x"),
}
CHANGES_NOTHING = dict.fromkeys(
    ["avg_pool_nd_bp.ceil_mode", "max_pool_nd_bp.ceil_mode"],
    "The modes that find their own padding round up already.",
)


def pairs():
    draw = Draws("windows_nd")
    for op in (*test_convolution_nd.samples(), *test_pooling_nd.samples()):
        if type(op) in BACKWARD:
            yield op, backward_of(op, BACKWARD[type(op)][0], draw, without=["bias"])


def samples():
    return [backward for _, backward in pairs()]


@pytest.mark.parametrize(("forward", "backward"), list(pairs()))
def test_it_is_the_slope_of_the_forward_op(forward, backward):
    name, forward = BACKWARD[type(forward)][1], with_floats(forward, np.float64)

    def loss(changed):
        output = function_of(forward)(**forward.arguments | {name: changed})
        return np.vdot(output, backward.arguments["grad_output"])

    expected = slopes(loss, forward.arguments[name])
    assert_allclose(ndops.execute(backward)[0], expected, atol=1e-5)


def test_ties_and_nans_of_a_max_pool_go_the_same_way_in_either_layout():
    generator = np.random.default_rng(0)
    x = generator.choice([0, 1, 2, np.nan], (2, 7, 8, 16), p=[0.4, 0.4, 0.19, 0.01])
    x, grad = np.moveaxis(x, -1, 1), generator.standard_normal((2, 16, 4, 4))
    last, first = (
        ndops.grad.max_pool_nd_bp(images, grad, 3, stride=2, padding=1) for images in (x, x.copy())
    )
    assert_allclose(last, first)
