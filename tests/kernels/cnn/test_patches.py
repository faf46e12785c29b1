import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import OpError, cnn, ops
from tests.support.draws import Draws
from tests.support.windows import (
    windows,
)


def samples():
    draw = Draws("im2col")
    yield ops.Im2col(draw.normal(2, 2, 3, 3), 2)
    yield ops.Im2col(
        draw.normal(1, 1, 4, 5, dtype=np.float32),
        (3, 2),
        stride=2,
        padding=(1, 0),
        padding_mode="same",
    )
    yield ops.Im2col(draw.normal(1, 1, 3, 4), 2, padding=1, dilation=(2, 3), pad_value=-1.5)
    yield ops.Im2col(draw.normal(1, 1, 2, 2), 3, padding_mode="same")

    draw = Draws("col2im")
    yield ops.Col2im(draw.normal(2, 1, 2, 2, 2, 3), (3, 4))
    yield ops.Col2im(
        draw.normal(1, 2, 3, 2, 2, 2, dtype=np.float32), (4, 5), stride=2, padding=(1, 0)
    )
    yield ops.Col2im(draw.normal(1, 1, 2, 2, 3, 3), 3, padding=(0, -1), dilation=(2, 1))


@pytest.mark.parametrize("options", [{}, {"stride": (2, 3), "padding": (1, 2), "dilation": (2, 1)}])
def test_both_directions_are_a_plain_loops(options):
    x = Draws("loop").integers(1, 9, 2, 3, 6, 5)
    counts, reads = windows(x.shape[2:], (3, 2), **options)
    columns, sums = np.full((2, 3, 3, 2, *counts), -1, x.dtype), np.zeros_like(x)
    for window, tap, element in reads:
        columns[..., *tap, *window] = x[..., *element]
        sums[..., *element] += x[..., *element]
    assert_array_equal(cnn.im2col(x, (3, 2), pad_value=-1, **options), columns, strict=True)
    assert_array_equal(cnn.col2im(columns, (6, 5), **options), sums, strict=True)


@pytest.mark.parametrize(("padding", "first"), [(0, [1, 2, 3]), (1, [0, 1, 2])])
def test_same_sets_the_number_of_windows_and_padding_their_start(padding, first):
    columns = cnn.im2col([[[[1, 2, 3]]]], (1, 3), padding=(0, padding), padding_mode="same")
    assert columns.shape == (1, 1, 1, 3, 1, 3)
    assert_array_equal(columns[0, 0, 0, :, 0, 0], first)


def test_an_empty_batch():
    assert cnn.col2im(cnn.im2col(np.ones((0, 2, 3, 3)), 2), 3).shape == (0, 2, 3, 3)


def test_bad_calls():
    with pytest.raises(OpError, match="does not fit"):
        cnn.im2col(np.ones((1, 1, 2, 2)), 3)
    with pytest.raises(OpError, match="x must have shape"):
        cnn.col2im(np.ones((1, 1, 2, 2)), 3)


def test_the_gradient_of_col2im_takes_a_free_number_of_windows():
    weights = np.arange(12.0).reshape(1, 1, 3, 4)
    graph = ndops.Graph()
    x = graph.placeholder("x", (1, 1, 2, 2, None, None), np.float64)
    loss = (cnn.col2im(x, (3, 4)) * weights).sum()
    found = graph.gradients({"x": np.ones((1, 1, 2, 2, 2, 3))}, loss, ["x"])["x"]
    np.testing.assert_array_equal(found, cnn.im2col(weights, 2))


def test_the_gradient_of_col2im_refuses_a_free_window_size():
    graph = ndops.Graph()
    x = graph.placeholder("x", (1, 1, None, 2, 2, 3), np.float64)
    with pytest.raises(OpError, match=r"requires known\(kernel_height\)"):
        graph.gradient_variables(cnn.col2im(x, (3, 4)).sum(), [x])
