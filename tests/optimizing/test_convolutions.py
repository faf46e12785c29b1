import random

import numpy as np
import pytest

from ndops import Graph, OpError, cnn, nn
from ndops_runtime.kernels.windows.convolution import winograd
from tests.support.plans import assert_same, both_ways, normal, ops_in_plan


def with_batch_norm(y, channels, axis):
    g = y.graph
    mean, gamma, beta = (
        g.variable(name, normal(channels, seed=at)) for at, name in enumerate("mgb")
    )
    return nn.batch_norm(y, mean, abs(normal(channels)) + 0.1, gamma, beta, axis=[axis])


@pytest.mark.parametrize("seed", range(60))
def test_random_options(seed):
    draw, g = random.Random(seed), Graph()
    rank, channels, filters = draw.choice([1, 2, 2, 3]), draw.randint(1, 5), draw.randint(1, 5)
    kind = draw.choice(["nd", "nd", "nd by channel", "plain", "plain by channel"])
    rank = 2 if kind.startswith("plain") else rank
    sizes, kernel, stride, dilation = (
        [draw.randint(*bounds) for _ in range(rank)] for bounds in [(7, 9), (1, 3), (1, 3), (1, 2)]
    )
    options = {
        "stride": stride,
        "dilation": dilation,
        "padding_mode": draw.choice(["valid", "same"]),
    }
    if options["padding_mode"] == "valid":
        options["padding"] = [draw.randint(0, 2) for _ in range(rank)]
    is_last = kind.startswith("plain") and draw.random() < 0.5
    shape = [draw.randint(0, 3), *([*sizes, channels] if is_last else [channels, *sizes])]
    x = g.placeholder("x", [None] * len(shape), np.float32)
    filters = channels if "channel" in kind else filters
    bias = draw.choice([None, normal(filters)])
    if kind.startswith("nd"):
        groups = channels if "channel" in kind else 1
        weights = normal(filters, channels // groups, *kernel)
        y = cnn.conv_nd(x, weights, bias, groups=groups, **options)
    else:
        layer = cnn.depthwise_conv2d if "channel" in kind else cnn.conv2d
        weights = normal(*kernel, channels, 1 if "channel" in kind else filters)
        y = layer(x, weights, bias, data_format="NHWC" if is_last else "NCHW", **options)
    if draw.random() < 0.5:
        y = with_batch_norm(y, filters, -1 if is_last else 1)
    assert ops_in_plan(g, {"x": normal(*shape)}, y) == ["Convolution"]


@pytest.mark.parametrize("side", [9, 30])
@pytest.mark.parametrize(("groups", "kernel"), [(24, 3), (24, 5), (6, 3), (2, 1)])
def test_an_inverted_bottleneck(side, groups, kernel):
    g = Graph()
    x = g.placeholder("x", [None, 4, None, None], np.float32)
    wide = nn.relu(cnn.conv_nd(x, normal(24, 4, 1, 1), normal(24)))
    weights = normal(24, 24 // groups, kernel, kernel)
    filtered = cnn.conv_nd(wide, weights, padding=kernel // 2, groups=groups)
    y = cnn.conv_nd(with_batch_norm(filtered, 24, 1), normal(4, 24, 1, 1), normal(4))
    assert ops_in_plan(g, {"x": normal(2, 4, side, side)}, y).count("Convolution") == 3


def wide_layer(padding=1):
    g = Graph()
    x = g.placeholder("x", [None, 32, None, None], np.float32)
    weights = g.variable("w", normal(40, 32, 3, 3))
    return g, cnn.conv_nd(x, weights, g.constant("bias", normal(40)), padding=padding)


@pytest.mark.parametrize(
    "shape", [(1, 32, 8, 8), (3, 32, 5, 11), (1, 32, 90, 61), (30, 32, 12, 12)]
)
@pytest.mark.parametrize("padding", [0, 1, [2, 0, 1, 2]])
def test_winograd(shape, padding, monkeypatch):
    results, convolve_to = [], winograd.convolve_to
    monkeypatch.setattr(winograd, "convolve_to", lambda *a: results.append(convolve_to(*a)) or True)
    g, y = wide_layer(padding)
    ops_in_plan(g, {"x": normal(*shape)}, y)
    assert results and all(results)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e36])
def test_what_is_not_finite_stays_in_its_windows(value):
    (g, y), x = wide_layer(), normal(1, 32, 12, 12)
    x[0, 3, 5, 6] = value
    with np.errstate(invalid="ignore"):
        ops_in_plan(g, {"x": x}, y)


def test_round_filters_give_exact_sums():
    g = Graph()
    x = np.random.default_rng(0).integers(1, 9, (1, 32, 12, 12)).astype(np.float32)
    y = cnn.conv_nd(g.placeholder("x", x.shape), np.rint(normal(32, 32, 3, 3) * 9) / 4, padding=1)
    np.testing.assert_array_equal(*both_ways(g, lambda: y.eval({"x": x})))


def test_one_channel_is_not_broadcast_over_depthwise_filters():
    y = cnn.conv_nd(Graph().placeholder("x", [None] * 3), normal(4, 1, 3), stride=2, groups=4)
    with pytest.raises(OpError, match="channels"):
        y.eval({"x": normal(2, 1, 9)})


def test_prepared_filters_follow_their_weights():
    (g, y), feeds = wide_layer(), {"x": normal(1, 32, 8, 8)}
    y = with_batch_norm(y, 40, 1)
    for name in ("w", "bias", "m", "g"):
        before = y.eval(feeds)
        g[name].value = g[name].value * 2
        after = g.run(feeds, y)
        assert not np.allclose(after[y.name], before)
        assert_same(both_ways(g, lambda: g.run(feeds, y))[0], after)


def test_fed_filters_that_change_in_place_are_read_again():
    g, weights = Graph(), normal(2, 3, 2)
    y = cnn.conv_nd(normal(1, 3, 5), g.placeholder("w", weights.shape, np.float32))
    view = weights.view()
    view.flags.writeable = False
    before = y.eval({"w": view})
    weights *= 2
    np.testing.assert_allclose(y.eval({"w": view}), 2 * before)


def test_plans_share_their_prepared_filters(monkeypatch):
    calls, transformed = [], winograd.transformed_filters
    monkeypatch.setattr(
        winograd, "transformed_filters", lambda *given: calls.append(1) or transformed(*given)
    )
    (_, y), feeds = wide_layer(), {"x": normal(1, 32, 8, 8)}
    for output in (y, y + 1, y * 2, y):
        output.eval(feeds)
    assert calls == [1]
