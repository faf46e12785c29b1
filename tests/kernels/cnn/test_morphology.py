import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import grey_dilation

from ndops import OpError, cnn, ops
from tests.kernels.cnn.test_pooling import NAN
from tests.support.draws import Draws

DIFFERENCES = {"dilation2d": NAN}


def samples():
    draw = Draws("dilation2d")
    yield ops.Dilation2d(draw.normal(2, 3, 4, 2), draw.normal(2, 3, 2))
    x, weights = draw.normal(1, 5, 6, 1, dtype=np.float32), draw.normal(3, 1, 1, dtype=np.float32)
    yield ops.Dilation2d(x, weights, stride=(1, 2, 3, 1), padding_mode="same")
    yield ops.Dilation2d(
        draw.normal(1, 4, 4, 2), draw.normal(2, 2, 2), dilation=(1, 2, 3, 1), padding_mode="same"
    )


def test_result_is_scipys_with_the_weights_reversed():
    draw = Draws("scipy")
    x, weights = draw.normal(6, 7, 2), draw.normal(3, 5, 2)
    result = cnn.dilation2d(x[None], weights, padding_mode="same")[0]
    for at in range(2):
        expected = grey_dilation(
            x[..., at], structure=weights[::-1, ::-1, at], mode="constant", cval=-np.inf
        )
        assert_allclose(result[..., at], expected)


def test_stride_and_dilation():
    x = np.arange(7.0).reshape(1, 1, 7, 1)
    assert_array_equal(cnn.dilation2d(x, [[[9.0], [0.0]]], dilation=2, stride=3).ravel(), [9, 12])
    assert_array_equal(
        cnn.dilation2d(x[:, :, :6], [[[0.0]]], stride=3, padding_mode="same").ravel(), [0, 3]
    )


def test_nan_and_infinity_are_kept():
    x = np.reshape([1, np.nan, -np.inf, -np.inf], (1, 1, 4, 1))
    assert_array_equal(cnn.dilation2d(x, np.ones((1, 2, 1)), stride=2).ravel(), [np.nan, -np.inf])


@pytest.mark.parametrize(
    ("shape", "message"),
    [((2, 2, 3), "channels"), ((4, 1, 1), "does not fit"), ((2, 2), "weights must have shape")],
)
def test_bad_weights(shape, message):
    with pytest.raises(OpError, match=message):
        cnn.dilation2d(np.ones((1, 3, 3, 1)), np.ones(shape), stride=2)
