import numpy as np
import pytest

from ndops import OpError, cnn, ops
from tests.support.draws import Draws


def samples():
    draw, cls = Draws("lrn"), ops.LocalResponseNormalization
    yield cls(draw.normal(1, 2, 2, 4), depth=1)
    yield cls(draw.normal(2, 1, 1, 6, dtype=np.float32), depth=2, bias=2, alpha=0.1, beta=0.75)
    yield cls(draw.normal(1, 1, 2, 3), beta=1)


@pytest.mark.parametrize("depth", [0, 2, 9])
def test_it_matches_a_loop(depth):
    x = Draws("loop").normal(2, 1, 2, 6)
    result = cnn.local_response_normalization(x, depth=depth, bias=2, alpha=0.3, beta=0.75)
    for (*pixel, channel), value in np.ndenumerate(x):
        near = x[*pixel, max(channel - depth, 0) : channel + depth + 1]
        assert result[*pixel, channel] == pytest.approx(value / (2 + 0.3 * near @ near) ** 0.75)


def test_bad_calls():
    with pytest.raises(OpError, match="x must have shape"):
        cnn.local_response_normalization(np.ones((2, 3)))
    with pytest.raises(OpError, match="depth >= 0"):
        cnn.local_response_normalization(np.ones((1, 1, 1, 3)), depth=-1)


def test_squares_that_overflow_on_the_way():
    result = cnn.local_response_normalization(np.float32([[[[3e25, 4e25]]]]))
    np.testing.assert_allclose(result.ravel(), [0.6, 0.8], rtol=1e-6)
