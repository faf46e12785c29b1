import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import Graph, MissingGradientError, OpError, base, cnn, math, nn, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.schemas import ACME, ACME_KERNELS, scraped


def test_broadcasts_fan_out_and_repeated_indices_add_up():
    graph = Graph()
    w, unused = graph.variable("w", np.float32([1, 2, 3])), graph.variable("unused", [5.0])
    loss = math.reduce_sum(base.gather(w, [0, 0, 2]) * 2) + math.reduce_sum(w * w * np.ones((4, 1)))
    before = graph.summary()
    gradients = graph.gradients({}, loss, [w, unused])
    assert {name: gradient.tolist() for name, gradient in gradients.items()} == {
        "w": [12, 16, 26],
        "unused": [0],
    }
    assert gradients["w"].dtype == np.float32
    assert graph.summary() == before


def test_a_free_axis_that_turns_out_1_is_summed_back():
    graph = Graph()
    a, b = (graph.placeholder(name, (None,), np.float32) for name in "ab")
    assert graph.gradients({a: [2], b: [1, 2, 3]}, a * b, a)["a"].tolist() == [6]


def test_an_option_that_is_a_variable_gets_its_gradient():
    x = Draws("options").normal(2, 3)
    check_gradient(ops.AddScalar(x, 2.0), wrt=["scalar"])
    check_gradient(ops.Pad(x, [[1, 0], [0, 2]], 2.0), wrt=["value"])
    check_gradient(ops.Onehot([0, 2], 3, dtype=np.float64), wrt=["on", "off"])


def test_gradients_can_be_differentiated_again():
    graph = Graph()
    x = graph.placeholder("x", (), np.float64)
    slope = graph.gradient_variables(x**3, x)["x"].rename("slope")
    assert graph.copy().gradients({"x": 2.0}, "slope", "x") == {"x": 12}
    assert graph.run({x: 2.0}, slope) == {"slope": 12}

    def network(images, filters, w):
        features = base.reshape(math.tanh(cnn.conv2d(images, filters))[..., ::-1], (2, -1))
        return math.reduce_mean(nn.softmax(base.concat([features, features]) @ w) ** 2, 0)

    draw = Draws("network")
    check_gradient(
        network, draw.normal(2, 1, 3, 3), draw.normal(2, 2, 1, 1), draw.normal(4, 3), order=2
    )


def test_a_long_chain_needs_no_recursion():
    graph = Graph()
    x = y = graph.placeholder("x", (), np.float64)
    for _ in range(3000):
        y = y * 1.001
    assert_allclose(graph.gradients({x: 1.0}, y, x)["x"], 1.001**3000)


@pytest.mark.parametrize(
    ("rule", "error", "words"),
    [
        (ndops.Op.do_diff, MissingGradientError, "node 'multiply': multiply has no gradient"),
        (lambda self, grads: {"y": grads[0]}, MissingGradientError, "no gradient for x"),
        (lambda self, grads: {"input": grads[0]}, OpError, "'input', which is none of x, y"),
        (lambda self, grads: [grads[0]], OpError, "must return a dict"),
        (lambda self, grads: {"x": grads[0][:2]}, OpError, r"shape \(2,\), which does not fit"),
    ],
)
def test_a_missing_or_broken_rule_is_never_a_silent_zero(rule, error, words):
    graph = Graph()
    custom = type("Custom", (ops.Multiply,), {"do_diff": rule})
    loss = custom(graph.variable("w", np.ones(3)), 2.0).output_variable()
    with pytest.raises(error, match=words):
        graph.gradients({}, loss)


@pytest.mark.parametrize("wrong", [lambda grad, y: 2 * grad * y, lambda grad, y: y])
def test_check_gradient_catches_a_wrong_rule(wrong):
    class Wrong(ops.Exp):
        def do_diff(self, grads):
            return {"x": wrong(grads[0], self.output_variable())}

    with pytest.raises(AssertionError, match=r"gradient of x at \(0,\)"):
        check_gradient(Wrong(np.float32([0.5, 1])))


def test_a_formula_from_a_users_schema(project):
    project.write("acme_kernels.py", ACME_KERNELS)
    acme = project.load(ACME)
    check_gradient(acme.ops.ScaledTanh([0.3, -1.0], scale=2.5), order=2)


def test_linked_ops_have_the_catalogues_gradients(project):
    linked = project.load(
        scraped("multiply", inputs="input y") + scraped("concat", inputs="input", i="dim")
    )
    x = Draws("linked").normal(2, 3)
    check_gradient(lambda a, b: linked.math.multiply(linked.math.multiply(a, a), b), x, x[0])
    check_gradient(lambda a: linked.base.concat([a, x, linked.math.multiply(2, a), a], dim=1), x)
