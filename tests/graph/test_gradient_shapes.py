"""A user's gradient of the wrong shape is refused, whether sizes are fixed or free."""

import numpy as np
import pytest

import ndops
from ndops import Graph, ops
from tests.support.exports import run_model

X = np.float32([1, 2, 3])
SHAPES = [(3,), (None,), None]


def with_rule(rule, shape):
    class Ruled(ops.Identity):
        def do_diff(self, grads):
            return {"x": rule(grads[0])}

    g = Graph()
    return g, Ruled(g.placeholder("x", shape)).output_variable()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "rule",
    [lambda g: g.reshape(-1, 1), lambda g: g[1:], lambda g: g * g.reshape(-1, 1)],
    ids=["stray axis", "short", "outer product"],
)
def test_a_wrong_shape_is_refused(rule, shape):
    g, y = with_rule(rule, shape)
    with pytest.raises(ndops.OpError, match=r"the gradient of x has shape .* does not fit \(3,\)"):
        g.gradients({"x": X}, y, ["x"])


def test_what_can_be_told_is_refused_as_it_is_built():
    g, y = with_rule(lambda grad: grad[:, :2], (None, 3))
    with pytest.raises(ndops.OpError, match=r"\(None, 2\), which does not fit \(None, 3\)"):
        g.gradient_variables(y, ["x"])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rule", [lambda g: g * 2, lambda g: 2.0, lambda g: g[:1] * 2])
def test_a_smaller_gradient_is_repeated(rule, shape):
    g, y = with_rule(rule, shape)
    assert g.gradients({"x": X}, y, ["x"])["x"].tolist() == [2, 2, 2]


class Product(ops.Multiply):
    def do_diff(self, grads):
        return {"x": grads[0] * self.arguments["y"], "y": grads[0] * self.arguments["x"]}


@pytest.mark.parametrize("is_free", [False, True])
def test_a_broadcast_is_summed_in_files_and_second_gradients_too(is_free, project):
    g, feeds = Graph(), {"x": X, "y": np.float32([[1], [4]])}
    x, y = (g.placeholder(n, [None] * a.ndim if is_free else a.shape) for n, a in feeds.items())
    slope = g.gradient_variables(Product(x, y).output_variable(), [x])["x"].rename("slope")
    assert g.gradients(feeds, slope, [y])["y"].tolist() == [[3], [3]]
    g.save("graph.fb", java="strict")
    assert Graph.load("graph.fb").run(feeds, "slope")["slope"].tolist() == [5, 5, 5]
    assert run_model(g.to_onnx(outputs=slope), feeds)["slope"].tolist() == [5, 5, 5]
