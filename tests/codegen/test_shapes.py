"""Shapes and `require` hold in every call: on arrays, as a node is added, and in the run."""

import numpy as np
import pytest

import ndops
from ndops_runtime.execution import plan
from tests.support import formulas
from tests.support.formulas import field, in_graph, option, output, tensor
from tests.support.schemas import op

# The shapes of x and y, `require`, shapes that fit, shapes that do not, and what is then said.
RULES = {
    "number": ("3", "_", "", [(3,), (7,)], [(2,), (7,)], 'x must have shape "3", not (2,)'),
    "scalar": ("", "_", "", [(), (2,)], [(1,), (2,)], 'x must have shape "", not ('),
    "any_size": ("_ _", "_", "", [(1, 5), (2,)], [(5,), (2,)], 'x must have shape "_ _", not ('),
    "name": ("n", "n", "", [(2,), (2,)], [(2,), (1,)], '"n", where n is 2 in x, not (1,)'),
    "square": ("n n", "_", "", [(2, 2), (1,)], [(2, 1), (1,)], '"n n", not (2, 1)'),
    "by_option": ("k", "_", "", [(2,), (1,)], [(3,), (1,)], '"k", where k is 2, not (3,)'),
    "or_one": ("#n", "n", "", [(1,), (3,)], [(2,), (3,)], '"#n", where n is 3 in y, not (2,)'),
    "or_ones": ("#n", "#n", "n == 3", [(1,), (3,)], [(1,), (1,)], "requires n == 3"),
    "ellipsis": (
        "... n",
        "... n",
        "",
        [(2, 1, 3), (4, 3)],
        [(2, 3), (4, 3)],
        'y must have shape "... n", where ... must broadcast with (2,) in x',
    ),
    "batch": (
        "*b n",
        "*b",
        "",
        [(2, 1, 3), (2, 1)],
        [(2, 1, 3), (2, 4)],
        "b is (2, 1) in x, not (2, 4)",
    ),
    "middle": ("n *b n", "_", "", [(2, 2), (1,)], [(2,), (1,)], '"n *b n", not ('),
    "arithmetic": ("(n-k)//2+1", "n", "", [(3,), (7,)], [(4,), (7,)], "n is 7 in y"),
    "attribute": ("size", "_", "y.size > 1", [(2,), (2,)], [(2,), (1,)], "requires y.size > 1 ("),
    "condition": (
        "n",
        "m",
        "k > 0; n % m == 0",
        [(4,), (2,)],
        [(4,), (3,)],
        "requires n % m == 0, where",
    ),
    "by_op": ("n", "m", "abs(n - m) <= 1", [(4,), (3,)], [(4,), (2,)], "requires abs(n - m) <= 1"),
    "by_zero": ("n", "m", "n % (m - 1) == 0", [(4,), (3,)], [(4,), (1,)], "divides by zero"),
    "by_shape": (
        None,
        None,
        "x.shape[:1] == y.shape",
        [(2, 3), (2,)],
        [(2, 3), (3,)],
        "requires x.shape",
    ),
}
OTHERS = [
    op("pooled", tensor("x", "*b t"), option("k", 2), output("x[..., k - 1 :]", "*b t-k+1")),
    op("positive", tensor("x", "n"), output("x[x > 0]", "?")),
    op("untrue", tensor("x", "n"), output("x[1:]", "n")),
    op("joined", tensor("xs", "_ d", "isArray: true"), output("concat(xs)", "? d")),
    op("viewed", tensor("x", "*dims"), option("dims", [1]), output("x", "*dims")),
    op(
        "head",
        tensor("x", "n"),
        option("k", 2),
        field("let", "kept = n if k < 0 else min(k, n)"),
        output("x if k < 0 else x[:k]", "kept"),
    ),
    op("corners", tensor("x", "n 2"), field("let", "a, b = unstack(x, axis=-1)"), output("a - b")),
    op(
        "biased",
        tensor("x", "n"),
        tensor("bias", "m", "argOptional: true"),
        field("require", "0 < m < 3; n > 1"),
        output("x if bias is None else x + bias.sum()", "n"),
    ),
]
each_rule = pytest.mark.parametrize("name", RULES)


@pytest.fixture(scope="module")
def ops(library):
    ruled = [
        op(
            f"{name}_rule",
            tensor("x", x),
            tensor("y", y),
            option("k", 2),
            field("require", require),
            output("x.sum() + 2 * y.sum()", ""),
        )
        for name, (x, y, require, *_) in RULES.items()
    ]
    return library("".join(ruled + OTHERS), "shaped").base


@pytest.fixture(autouse=True)
def small_plans_are_optimized(monkeypatch):
    monkeypatch.setattr(plan, "LARGE", 0)


def ones(shapes):
    return dict(zip("xy", map(np.ones, shapes), strict=True))


def differentiated(graph, feeds, names):
    return graph.gradients(feeds, names, ["x", "y"])


@each_rule
@pytest.mark.parametrize("sizes", ["fixed", "free", "no rank"])
def test_shapes_that_fit_pass(ops, name, sizes):
    function, arrays = getattr(ops, f"{name}_rule"), ones(RULES[name][3])
    built, wanted = in_graph(function, arrays, {}, sizes), arrays["x"].size + 2 * arrays["y"].size
    assert function(**arrays) == formulas.ran(*built)[0] == formulas.optimized(*built)[0] == wanted
    assert differentiated(*built)["y"].tolist() == (2 * arrays["y"]).tolist()


@each_rule
def test_shapes_that_do_not_fit_are_refused_at_once(ops, name):
    function, arrays = getattr(ops, f"{name}_rule"), ones(RULES[name][4])
    for call in (lambda: function(**arrays), lambda: in_graph(function, arrays, {})):
        with pytest.raises(ndops.OpError) as caught:
            call()
        assert RULES[name][5] in str(caught.value)


@each_rule
@pytest.mark.parametrize(
    "route", [formulas.ran, formulas.optimized, formulas.reloaded, differentiated]
)
@pytest.mark.parametrize("sizes", ["free", "no rank"])
def test_what_a_graph_left_open_is_refused_in_the_run(ops, name, route, sizes):
    with pytest.raises(ndops.OpError) as caught:
        route(*in_graph(getattr(ops, f"{name}_rule"), ones(RULES[name][4]), {}, sizes))
    assert RULES[name][5] in str(caught.value)


def test_shapes_are_the_shape_rule(ops):
    graph = ndops.Graph()
    x = graph.placeholder("x", (None, 3, 7), np.float32)
    assert ops.pooled(x, k=3).shape == (None, 3, 5)
    assert ops.positive(x[0, 0]).shape == (None,)
    assert ops.joined([x[0], x[:, 0]]).shape == (None, 7)
    assert ops.viewed(x, dims=[2, 3, 7]).shape == (2, 3, 7)
    with pytest.raises(ndops.OpError, match="would have a negative size"):
        ops.pooled(x, k=9)


def test_a_let_may_be_the_size_of_an_output(ops):
    graph = ndops.Graph()
    x, free = graph.placeholder("x", (3,)), graph.placeholder("free", (None,))
    assert [ops.head(x, k=k).shape for k in (-1, 2, 5)] == [(3,), (2,), (3,)]
    assert ops.head(free).shape == (None,)
    assert "kept = n if k < 0 else min(k, n)" in ops.head.__doc__


def test_a_list_of_tensors_and_a_list_option_are_held_to_a_shape(ops):
    with pytest.raises(ndops.OpError, match=r"xs\[1\] must have .* d is 2 in xs\[0\]"):
        ops.joined([np.ones((1, 2)), np.ones((1, 3))])
    with pytest.raises(ndops.OpError, match=r"dims is \(2, 3\), not \(3, 2\)"):
        ops.viewed(np.ones((3, 2)), dims=[2, 3])


def test_a_definition_is_held_to_its_outputs_shape(ops):
    with pytest.raises(ndops.OpError, match=r"\(2,\)"):
        ops.untrue(np.ones(3))


@pytest.mark.parametrize("sizes", ["free", "no rank"])
def test_a_definition_may_rely_on_a_stated_rank_and_size(ops, sizes):
    built = in_graph(ops.corners, {"x": np.array([[5.0, 2.0]])}, {}, sizes)
    assert formulas.optimized(*built)[0].tolist() == [3]


def test_the_size_of_an_absent_tensor_skips_only_its_own_condition(ops):
    assert ops.biased([1.0, 2.0]).tolist() == [1, 2]
    with pytest.raises(ndops.OpError, match="requires n > 1"):
        ops.biased([1.0])
    with pytest.raises(ndops.OpError, match="requires 0 < m < 3"):
        ops.biased([1.0, 2.0], np.ones(3))


@pytest.mark.parametrize(
    "given, result, message",
    [
        ("*a *b", "", "only one word may stand for several axes"),
        ("?", "", "? is for an output"),
        ("n", "#n", "#n is for an input"),
        ("n", "m", "no input or integer option gives m"),
        ("n", "n/2", "write // for /"),
        ("n, m", "", "spaces part the words"),
        ("n *n", "", "stands for one size and for several"),
        ("x", "", "x is an argument, and no integer"),
        ("n", "n + 1", "is not allowed"),
    ],
)
def test_a_bad_shape_is_a_located_error(project, given, result, message):
    said = project.generate(op("f", tensor("x", given), output("x", result)), status=2)
    assert message in said
    assert "ops.pbtxt:3:" in said or "ops.pbtxt:4:" in said


def test_an_output_joins_lists_of_sizes_and_keeps_what_is_known_of_a_fed_one():
    graph = ndops.Graph()
    sizes = ndops.base.shape_of(graph.placeholder("x", (None, 3)))
    assert ndops.random.poisson(sizes, np.ones(2)).shape == (None, 3, 2)
    assert ndops.linalg.eye(4, batch_shape=sizes).shape == (None, 3, 4, 4)
    assert ndops.random.normal(graph.placeholder("sizes", (None,), "int64")).shape is None
