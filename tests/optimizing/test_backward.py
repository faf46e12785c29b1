import numpy as np
import pytest

from ndops import Graph, cnn, math, nn
from ndops_runtime.kernels.numerics import threads
from tests.support.draws import Draws
from tests.support.plans import normal, ops_in_plan
from tests.support.windows import framed_cases


def ops_in_gradients(y, feeds, *names):
    gradients = y.graph.gradient_variables(math.reduce_sum(math.sin(y)), names)
    return set(ops_in_plan(y.graph, feeds, *gradients.values()))


@pytest.mark.parametrize(("sizes", "kernel", "window"), list(framed_cases("backward", 36)))
def test_random_options(sizes, kernel, window):
    g, draw = Graph(), Draws(str(window))
    groups, depth, filters = [(1, 3, 2), (3, 1, 3), (2, 2, 2)][draw.integers(0, 5) // 2]
    x = g.placeholder("x", [None] * (len(sizes) + 2), np.float32)
    weights = g.variable("w", normal(filters, depth, *kernel))
    y = cnn.conv_nd(x, weights, groups=groups, **window)
    found = ops_in_gradients(y, {"x": normal(3, groups * depth, *sizes)}, "x", "w")
    assert found >= {"InputGradient", "ConvNdWeightsBp"}


@pytest.mark.parametrize(("kernel", "stride", "extra"), [(1, 3, 0), (4, 2, 1), (16, 8, 0)])
def test_a_transposed_convolution_with_a_bias(kernel, stride, extra):
    g = Graph()
    x, weights = g.placeholder("x", [None, 3, None], np.float32), normal(3, 2, kernel)
    y = cnn.deconv_nd(x, weights, normal(2), stride=stride, padding=1, output_padding=extra)
    assert ops_in_plan(g, {"x": normal(2, 3, 5)}, y) == ["InputGradient"]


@pytest.mark.parametrize("shape", [(2, 32, 5, 11), (1, 32, 90, 61), (30, 32, 12, 12)])
@pytest.mark.parametrize("count", [1, 3])
def test_wide_layers_on_any_number_of_threads(shape, count, monkeypatch):
    monkeypatch.setattr(threads, "count", lambda: count)
    g = Graph()
    x, weights = g.placeholder("x", shape, np.float32), g.variable("w", normal(40, 32, 3, 3) / 20)
    ops_in_gradients(cnn.conv_nd(x, weights, padding=[2, 0, 1, 1]), {"x": normal(*shape)}, "x", "w")


def test_a_nan_reaches_only_the_taps_that_read_it():
    g, x = Graph(), normal(1, 32, 8, 8)
    x[0, 3, 0, 0] = np.nan
    y = cnn.conv_nd(g.placeholder("x", x.shape, np.float32), g.variable("w", normal(32, 32, 3, 3)))
    gradient = g.gradient_variables(math.reduce_sum(y), ["w"])["w"]
    assert "ConvNdWeightsBp" in ops_in_plan(g, {"x": x}, gradient)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_batch_norm_computes_only_the_sums_that_are_used(axis):
    g, shape = Graph(), (5, 4, 70, 60)
    names = ["mean", "variance", "gamma", "beta"]
    statistics = [g.variable(name, abs(normal(shape[axis], seed=len(name))) + 1) for name in names]
    y = nn.batch_norm(g.placeholder("x", shape, np.float32), *statistics, axis=[axis])
    found = ops_in_gradients(y, {"x": normal(*shape)}, "x", *names)
    assert "ChannelSums" in found and "BatchNormBp" not in found
