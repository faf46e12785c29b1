import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, nn, ops
from tests.support.draws import Draws

NOT_CHECKED_WHEN_LONG = {
    "relu_layer": "BLAS orders the sums of its matrix products.",
}


def samples():
    draw = Draws("layers")

    def tensors(*shapes, dtype=np.float64):
        return [draw.normal(*shape, dtype=dtype) for shape in shapes]

    yield ops.BiasAdd(*tensors((2, 3), (3,)))
    yield ops.BiasAdd(*tensors((2, 3, 2, 2), (3,), dtype=np.float32), channels_first=True)
    yield ops.BiasAdd(*tensors((2, 2, 4), (4,)))
    yield ops.Linear(*tensors((2, 3), (3, 4), (4,)))
    yield ops.Linear(*tensors((3, 2), (4, 2), (4,), dtype=np.float32), transpose_weights=True)
    yield ops.Linear(*tensors((1, 3), (3, 1), (1,)))
    yield ops.Linear(*tensors((2, 2, 3), (3, 2), (2,)))
    yield ops.ReluLayer(*tensors((2, 3), (3, 4), (4,)))
    yield ops.ReluLayer(*tensors((3, 2), (2, 2), (2,), dtype=np.float32), cutoff=-1.5)
    yield ops.ReluLayer(*tensors((4, 2), (2, 3), (3,)))


@pytest.mark.parametrize(("channels_first", "axis"), [(True, 1), (False, 3)])
def test_bias_add_finds_the_channels(channels_first, axis):
    result = nn.bias_add(np.ones((2, 3, 3, 3)), [10, 20, 30], channels_first=channels_first)
    assert_array_equal(result, 11 + 10 * np.indices(result.shape)[axis])


def test_linear_is_a_sum_of_products():
    draw = Draws("linear")
    x, weights, bias = draw.normal(2, 5, 3), draw.normal(3, 4), draw.normal(4)
    expected = (x[..., None] * weights).sum(-2) + bias
    assert_allclose(nn.linear(x, weights, bias), expected)
    assert_allclose(nn.linear(x, weights.T, bias, transpose_weights=True), expected)
    assert_allclose(nn.relu_layer(x, weights, bias, cutoff=0.5), expected.clip(0.5))


def test_an_empty_batch_gives_an_empty_result():
    assert nn.linear(np.ones((0, 3)), np.ones((3, 2)), np.ones(2)).shape == (0, 2)


@pytest.mark.parametrize(
    ("function", "shapes", "words"),
    [
        (nn.bias_add, [(2, 3), (1,)], "channels is 1 in bias"),
        (nn.bias_add, [(), (1,)], "requires x.ndim >"),
        (nn.linear, [(2, 3), (4, 2), (2,)], "requires inputs == weights.shape.*inputs is 3 in x"),
        (nn.linear, [(2, 3), (3, 2), (1, 2)], 'bias must have shape "outputs"'),
        (nn.relu_layer, [(3,), (3, 2), (2,)], "x must have shape"),
    ],
)
def test_bad_shapes(function, shapes, words):
    with pytest.raises(OpError, match=words):
        function(*map(np.ones, shapes))
