import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, cnn, ops
from tests.support.definitions import by_definition
from tests.support.draws import Draws
from tests.support.windows import convolved, framed_cases, padded_as


def samples():
    draw = Draws("conv_nd")
    x, weights = draw.normal(2, 4, 3, 4), draw.normal(6, 2, 2, 3)
    yield ops.ConvNd(x, weights, draw.normal(6), padding=(1, 0, 0, 2), stride=(1, 2), groups=2)
    yield ops.ConvNd(draw.normal(1, 2, 5), draw.normal(3, 2, 2), padding=1, dilation=2)
    x, weights = (
        draw.normal(1, 2, 3, 4, dtype=np.float32),
        draw.normal(4, 1, 2, 3, dtype=np.float32),
    )
    yield ops.ConvNd(x, weights, stride=2, padding_mode="same", groups=2)
    yield ops.ConvNd(
        draw.normal(1, 1, 2, 3, 2), draw.normal(2, 1, 2, 2, 1), padding_mode="same_lower"
    )

    draw = Draws("deconv_nd")
    x, weights = draw.normal(2, 4, 2, 3), draw.normal(4, 1, 3, 2)
    options = {"stride": 2, "padding": (1, 0, 0, 1), "output_padding": (1, 0), "groups": 2}
    yield ops.DeconvNd(x, weights, draw.normal(2), **options)
    yield ops.DeconvNd(draw.normal(1, 2, 3), draw.normal(2, 3, 2), size=[7], padding=1, dilation=2)
    yield ops.DeconvNd(
        draw.normal(1, 1, 2, 1, 2), draw.normal(1, 2, 3, 2, 1), stride=2, padding_mode="same"
    )
    x, weights = draw.normal(1, 1, 3), draw.normal(1, 1, 3)
    yield ops.DeconvNd(x, weights, size=[5], stride=2, output_padding=1, padding_mode="same_lower")


@pytest.mark.parametrize(("sizes", "kernel", "window"), list(framed_cases("convolutions", 40)))
def test_random_options_against_plain_loops(sizes, kernel, window):
    draw = Draws(str(window))
    groups, depth, filters = draw.integers(1, 4, 3).tolist()
    x, weights = (
        draw.normal(2, groups * depth, *sizes),
        draw.normal(groups * filters, depth, *kernel),
    )
    bias = draw.normal(len(weights))
    steps = {"stride": window["stride"], "dilation": window["dilation"]}
    plain = convolved(padded_as(x, kernel, window), weights, groups, **steps)
    op = ops.ConvNd(x, weights, bias, groups=groups, **window)
    for found in (*ndops.execute(op), *by_definition(op)):
        assert_allclose(found, plain + bias.reshape(-1, *[1] * len(sizes)), atol=1e-12, strict=True)

    # The transpose is the one map that keeps this product.
    y = draw.normal(*plain.shape)
    transposed = ops.DeconvNd(y, weights, size=sizes, groups=groups, **window)
    for found in (*ndops.execute(transposed), *by_definition(transposed)):
        assert_allclose(np.vdot(found, x), np.vdot(plain, y))


@pytest.mark.parametrize(("padding", "extra"), list(itertools.product([0, 2], [0, 1, 3])))
def test_output_padding_gives_back_what_the_padding_cut(padding, extra):
    whole = [1, 2, 13, 20, 30, 0, 0, 0]
    found = cnn.deconv_nd(
        [[[1.0, 10.0]]], [[[1.0, 2.0, 3.0]]], stride=2, padding=padding, output_padding=extra
    )
    assert found.ravel().tolist() == whole[padding : 5 + extra - padding]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": 3}, "in 3 groups"),
        ({"groups": 2}, "channels of x"),
        ({"bias": np.ones(3)}, "bias must have shape"),
        ({"padding": (1, 2, 3)}, "1, 2 or 4 numbers"),
        ({"padding": 1, "padding_mode": "same"}, "its own padding"),
        ({"stride": (1, 1, 1)}, "each of 2 axes"),
        ({"dilation": 3}, "does not fit"),
        ({"x": np.ones((1, 2))}, "spatial axis"),
    ],
)
def test_bad_calls(change, message):
    with pytest.raises(OpError, match=message):
        cnn.conv_nd(**{"x": np.ones((1, 2, 3, 3)), "weights": np.ones((4, 2, 2, 2))} | change)


def test_each_sequence_has_its_length_in_its_slot_and_its_values_at_the_end():
    x, weights = np.ones((1, 1, 3, 3)), np.ones((1, 1, 2, 2))
    op = ops.ConvNd(x, weights, stride=(2, 3), padding=(4, 5, 6, 7))
    assert list(op.i_args) == [2, 4, 1, 0, 1, 2, 3, 4, 5, 6, 7, 1]
    builder = ndops.DynamicCustomOp.builder("conv_nd").add_inputs(x, weights)
    with pytest.raises(OpError, match="promises 4 values of padding"):
        builder.add_integer_arguments(*op.i_args[:9]).build()
