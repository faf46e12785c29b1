import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, math, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("fft")
    yield ops.Fft(draw.normal(3, 4, 2))
    yield ops.Fft(draw.normal(5, 3, 2, dtype=np.float32), axis=0, inverse=True)
    yield ops.Fft(draw.normal(6, 2), axis=0)


def test_a_wave_has_one_frequency_and_comes_back():
    angles = 2 * np.pi * 3 * np.arange(7) / 7
    wave, expected = np.stack([np.cos(angles), np.sin(angles)], 1), np.zeros((7, 2))
    expected[3, 0] = 7
    assert_allclose(math.fft(wave), expected, atol=1e-12)
    assert_allclose(math.fft(expected, inverse=True), wave, atol=1e-12)


@pytest.mark.parametrize(
    ("shape", "axis", "message"), [((4, 1), 0, "signals 2"), ((4, 2), 1, "< x.ndim - 1")]
)
def test_bad_calls(shape, axis, message):
    with pytest.raises(OpError, match=message):
        math.fft(np.ones(shape), axis=axis)
