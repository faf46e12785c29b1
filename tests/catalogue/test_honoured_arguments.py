"""The right values for arguments that ND4J passes over: eagerly, exported, and in Java's file."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import (
    Graph,
    OpError,
    base,
    cnn,
    execute,
    image,
    legacy,
    loss,
    nn,
    ops,
    optimizers,
    rnn,
    updaters,
)
from tests.files.test_java import as_java_sees, written
from tests.support.draws import Draws
from tests.support.exports import assert_exports
from tests.support.samples import rebuilt

DRAW = Draws("honoured")
STEPS, IMAGES = DRAW.normal(3, 4, 2), np.arange(4.0).reshape(4, 1, 1, 1)
BLOCK = *DRAW.normal(2, 4, 1), DRAW.normal(3, 4), *np.zeros((3, 1)), DRAW.normal(4)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def attention_graph():
    graph = Graph(seed=0)
    x = graph.variable("x", STEPS)
    attended = nn.dot_product_attention_v2(x, x, dropout=0.5)
    attended.dropout_mask.rename("mask")
    graph.loss_variables = (attended.output.rename("y") ** 2).sum().rename("loss")
    return graph


def test_attention_drops_only_in_a_training_run():
    plain = nn.dot_product_attention_v2(STEPS, STEPS).output
    for graph in attention_graph(), pickle.loads(pickle.dumps(attention_graph())):
        assert_allclose(graph.run({}, "y")["y"], plain)
        assert np.unique(graph.run({}, "mask", training=True)["mask"]).tolist() == [0, 2]
    assert_allclose(graph.subgraph(["y"], training=False).run({}, training=True)["y"], plain)
    assert_exports(graph, {}, outputs=["y"])
    with warnings.catch_warnings(action="ignore"):  # Java cannot train it so
        assert_allclose(as_java_sees(written(graph)).run({}, "y")["y"], plain)


def test_fit_follows_the_gradient_through_the_mask_that_attention_drew():
    mask = attention_graph().run({}, "mask", training=True)["mask"]
    by_hand = Graph()
    x = by_hand.variable("x", STEPS)
    y = (nn.softmax(x @ base.permute(x, (0, 2, 1))) * mask) @ x
    slope = by_hand.gradients({}, (y**2).sum(), ["x"])["x"]
    graph = attention_graph()
    graph.fit([{}], optimizer=optimizers.SGD(1.0))
    assert_allclose(graph["x"].value, STEPS - slope, atol=1e-10)


def test_a_scale_of_zero_attends_evenly():
    op = ops.DotProductAttentionV2(STEPS, STEPS, scale=0)
    for call in op, rebuilt(op):
        assert_allclose(execute(call)[1], 0.25)


def everywhere(build, x):
    """The result of `build(x)`, on which a graph, its export and its file for Java all agree."""
    graph, expected = Graph(), build(x)
    build(graph.placeholder("x", x.shape, x.dtype)).rename("y")
    assert_exports(graph, {"x": x}, outputs=["y"])
    for route in graph, as_java_sees(written(graph, java="strict")):
        assert_allclose(route.run({"x": x}, "y")["y"], expected, atol=1e-12)
    return expected


def test_fused_batch_norm_uses_its_statistics_and_its_epsilon():
    def normalized(x):
        return nn.fused_batch_norm(x, [1.0], [0.0], [10.0], [1e-6], epsilon=0).output

    assert_allclose(everywhere(normalized, IMAGES), (IMAGES - 10) * 1000)


@pytest.mark.parametrize("layout, axes", [("TNS", (0, 1, 2)), ("NST", (1, 2, 0))])
def test_max_steps_ends_the_sequences(layout, axes):
    def outputs(x):
        return rnn.lstm_block(x, *BLOCK, max_steps=2, data_format=layout)[6]

    expected = np.pad(rnn.lstm_block(STEPS[:2], *BLOCK)[6], [(0, 1), (0, 0), (0, 0)])
    assert_allclose(everywhere(outputs, STEPS.transpose(axes)), expected.transpose(axes))


def test_adamax_adds_its_epsilon_and_java_is_said_not_to():
    assert_array_equal(updaters.adamax([3.0], [0.0], [0.0], 1, 0, epsilon=1).update, [0.75])
    graph = Graph()
    updaters.adamax(graph.placeholder("g", (1,)), [0.0], [0.0], epsilon=1)
    with pytest.warns(UserWarning, match="never reads epsilon"):
        written(graph)


REFUSED = {
    "finds its own padding": lambda: cnn.maxpool2d(IMAGES, 1, padding=1, padding_mode="same"),
    "add up to less": lambda: base.split_v([1, 2, 3], (1, 1)),
    "requires training is None or": lambda: nn.fused_batch_norm(
        IMAGES, [1.0], [0.0], [1.0], [1.0], training=True
    ),
    "variance is None": lambda: nn.fused_batch_norm(IMAGES, [1.0], [0.0], [1.0]),
    "max_steps must not be negative": lambda: rnn.lstm_block(STEPS, *BLOCK, max_steps=-1),
    "there are only 4": lambda: loss.ctc_loss([[0]], STEPS[:1], [1], [5], -1),
    "-1 <= blank < classes": lambda: loss.ctc_loss([[0]], STEPS[:1], [1], [4], 2),
    "value has no effect": lambda: nn.pad([1, 2], [[1, 1]], 5, mode="reflect"),
    "or not antialias": lambda: image.resize(STEPS, 2, method="nearest", antialias=True),
    "eps has no effect": lambda: legacy.match_condition([1.0], "equal", eps=0.1),
    "cast those": lambda: base.bincount([0], [0.5], dtype=np.int64),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_honoured_is_refused(cause):
    with pytest.raises(OpError, match=cause):
        REFUSED[cause]()
