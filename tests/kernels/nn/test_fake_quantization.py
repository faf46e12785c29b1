import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, OpError, nn, ops
from tests.support.draws import Draws

SURROGATE_GRADIENTS = dict.fromkeys(
    ("fake_quant_with_min_max_vars", "fake_quant_with_min_max_vars_per_channel"),
    "It passes straight through, where finite differences see steps.",
)


def samples():
    draw = Draws("quantization")
    yield ops.FakeQuant(draw.normal(2, 3), -1.1, 1.3)
    yield ops.FakeQuant(draw.normal(6, dtype=np.float32), -0.7, 2, num_bits=3, narrow_range=True)
    yield ops.FakeQuant(draw.normal(4), 0.25, 1, num_bits=4)
    yield ops.FakeQuantPerChannel(draw.normal(2, 3), -draw.positive(3), draw.positive(3))
    low, high = draw.positive(2, 2, dtype=np.float32)
    x = draw.normal(2, 2, 2, dtype=np.float32)
    yield ops.FakeQuantPerChannel(x, -low, high, num_bits=4, narrow_range=True)
    yield ops.FakeQuantPerChannel(draw.normal(2), np.float64([-3, 0.1]), np.float64([-1, 2]))
    yield ops.CompareAndBitpack(draw.normal(2, 8), np.array(0.25))
    yield ops.CompareAndBitpack(draw.integers(-4, 5, 16), np.array(-1, np.int32))
    yield ops.CompareAndBitpack(draw.booleans(1, 2, 8), np.array(True))


@pytest.mark.parametrize(
    ("low", "high", "narrow_range", "levels"),
    [
        (-1.2, 5.8, False, range(-1, 7)),
        (-1.6, 4.4, True, range(-2, 5)),
        (2, 9, False, range(8)),
        (-9, -2, False, range(-7, 1)),
    ],
)
def test_fake_quant_picks_the_nearest_level(low, high, narrow_range, levels):
    x = Draws("levels").uniform(-10, 10, 100)
    expected = [min(levels, key=lambda level, value=value: abs(level - value)) for value in x]
    result = nn.fake_quant(x, low, high, num_bits=3, narrow_range=narrow_range)
    assert_allclose(result, expected, atol=1e-12)


def test_each_channel_has_its_own_range():
    x, low, high = Draws("channels").normal(9, 2), [-1.0, -0.2], [0.5, 3.0]
    columns = [nn.fake_quant(*channel, num_bits=4) for channel in zip(x.T, low, high, strict=True)]
    assert_allclose(nn.fake_quant_per_channel(x, low, high, num_bits=4).T, columns)


def test_bits_are_packed_highest_first():
    x = Draws("bits").integers(0, 4, 3, 16)
    digits = ["".join(str(int(element > 1)) for element in row) for row in x]
    expected = [[int(row[:8], 2), int(row[8:], 2)] for row in digits]
    assert nn.compare_and_bitpack(x, 1).tolist() == expected
    assert nn.compare_and_bitpack(x > 1, True).tolist() == expected
    assert nn.compare_and_bitpack(np.ones((2, 0, 16)), 0).shape == (2, 0, 2)


def test_bad_calls():
    with pytest.raises(OpError, match="2 <= num_bits <= 16"):
        nn.fake_quant([1.0], 0, 1, num_bits=17)
    with pytest.raises(OpError, match='max must have shape "channels"'):
        nn.fake_quant_per_channel([1.0, 2.0], [0.0, 0.0], [1.0])
    with pytest.raises(OpError, match="n % 8 == 0"):
        nn.compare_and_bitpack(np.ones(12), 0)


@pytest.mark.parametrize(
    ("function", "shape"), [(nn.fake_quant, ()), (nn.fake_quant_per_channel, (1,))]
)
def test_the_gradient_passes_straight_through_within_the_shifted_range(function, shape):
    graph = Graph()
    x = graph.variable("x", np.array([[-3], [-1.1], [-0.9], [0.3], [5.9], [6.1]]))
    low, high = (
        graph.variable("low", np.full(shape, -1.2)),
        graph.variable("high", np.full(shape, 5.8)),
    )
    rounded = function(x, low, high, num_bits=3)  # whose levels go from -1 to 6
    found = graph.gradients({}, rounded * np.arange(1.0, 7)[:, None])
    assert found["x"].ravel().tolist() == [0, 0, 3, 4, 5, 0]
    assert (found["low"].item(), found["high"].item()) == (3, 6)
