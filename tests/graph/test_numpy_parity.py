"""A Variable means by each subscript, method and operator what an ndarray does."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, OpError, base, linalg, math, nn, random
from tests.support.exports import run_model

X = np.random.default_rng(0).normal(size=(3, 4, 2, 5))
SHAPES = {
    "fixed": lambda array: array.shape,
    "free": lambda array: (None,) * array.ndim,
    "unranked": lambda array: None,
}


def assert_as_numpy(formula, arrays, sizes, folder=None, is_smooth=True):
    """With a folder, the gradient of the first array, the saved file and the export count too."""
    arrays = [np.asarray(array) for array in arrays]
    wanted, graph = np.asarray(formula(*arrays)), Graph()
    feeds = {f"in{at}": array for at, array in enumerate(arrays)}
    inputs = [
        graph.placeholder(name, SHAPES["free" if at and sizes != "fixed" else sizes](a), a.dtype)
        for at, (name, a) in enumerate(feeds.items())
    ]
    result = base.identity(formula(*inputs)).rename("result")

    def assert_wanted(values):
        assert (values["result"].shape, values["result"].dtype) == (wanted.shape, wanted.dtype)
        assert_allclose(values["result"] * 1, wanted * 1, rtol=1e-5, atol=1e-12)

    assert_wanted(graph.run(feeds, "result"))
    assert result.dtype == wanted.dtype
    if result.shape is not None:
        assert all(
            own in (None, size) for own, size in zip(result.shape, wanted.shape, strict=True)
        )
    if folder is None:
        return result
    graph.save(folder / "graph.fb")
    assert_wanted(Graph.load(folder / "graph.fb").run(feeds, "result"))
    if sizes != "unranked":
        assert_wanted(run_model(graph.to_onnx(outputs=["result"]), feeds))
    if is_smooth and arrays[0].dtype == wanted.dtype == np.float64:
        rng = np.random.default_rng(1)
        weights, step = rng.normal(size=wanted.shape), 1e-6 * rng.normal(size=arrays[0].shape)
        (gradient,) = graph.gradients(feeds, result * weights, "in0").values()
        ahead, behind = (formula(arrays[0] + way * step, *arrays[1:]) for way in (1, -1))
        slope = ((ahead - behind) * weights).sum() / 2
        assert_allclose((gradient * step).sum(), slope, rtol=1e-5, atol=1e-12)
    return result


def random_subscript(rng):
    """A formula of X and of other arrays, which stand in its subscript; and those arrays."""
    fed = []

    def maybe_fed(value):
        if rng.random() < 0.5:
            return lambda _: value
        fed.append(value)
        return operator.itemgetter(len(fed) - 1)

    def bound(choices):
        return (lambda _: None) if rng.random() < 0.4 else maybe_fed(int(rng.choice(choices)))

    def item(size):
        kind = rng.choice(["slice", "slice", "integer", "indices", "mask"])
        if kind == "slice":
            bounds = [bound(range(-7, 8)), bound(range(-7, 8)), bound([-2, -1, 1, 2])]
            return lambda given: slice(*(part(given) for part in bounds))
        if kind == "mask":
            return maybe_fed(rng.permutation(size) < 2)
        shape = () if kind == "integer" else [(2,), (1,), (3, 1)][rng.integers(3)]
        return maybe_fed(rng.integers(-size, size, shape).tolist())

    before, after = sorted(rng.integers(0, X.ndim + 1, 2))
    items = [item(size) for size in X.shape[:before]]
    if rng.random() < 0.7:
        items += [lambda _: ..., *(item(size) for size in X.shape[after:])]
    for _ in range(rng.integers(3)):
        items.insert(rng.integers(len(items) + 1), lambda _: None)
    return lambda x, *given: x[tuple(part(given) for part in items)], fed


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize("sizes", SHAPES)
@pytest.mark.parametrize("seed", range(40))
def test_random_subscripts(seed, sizes, tmp_path):
    formula, fed = random_subscript(np.random.default_rng([seed, len(sizes)]))
    try:
        result = assert_as_numpy(formula, [X, *fed], sizes, tmp_path if seed < 12 else None)
    except OpError as error:
        if sizes != "unranked" or "moves axes" not in str(error):
            raise
    else:
        assert (result.shape is None) == (sizes == "unranked")


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize("sizes", ["fixed", "free"])
@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x[x > 0],
        lambda x: x[x > 9],
        lambda x: x[:, x[0, :, :, 0] > 0, -1],
        lambda x: x[..., X[0, 0] > 0],
        lambda x: x[True, 1],
        lambda x: x[:, x[0, 0, 0, 0] > 9],
        lambda x: x[[]],
        lambda x: x[0, :, [1, -2]],
        lambda x: x[:, [[0], [-1]], [1, 0, 1]],
        lambda x: x[:, :, [0, 1], ..., [-1, 2]],
        lambda x: x[-(10**30) : 10**30],
    ],
)
def test_masks_and_corners(formula, sizes, tmp_path):
    assert_as_numpy(formula, [X], sizes, tmp_path)


def test_a_variable_bound_keeps_the_other_sizes():
    graph = Graph()
    for shape, half in [((3, None, 8), 4), ((3, 5, None), None)]:
        x = graph.placeholder(f"x{half}", shape)
        assert x[..., : base.size_at(x, -1) // 2].shape == (*shape[:2], half)


def test_a_simple_subscript_is_one_node():
    x = Graph().placeholder("x", (None, 4))
    assert x[1:, ..., None].op.arguments["x"] is x and x[:, [2, 0]].op.arguments["x"] is x


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x: x[1.5], "integers or booleans"),
        (lambda x: x[x], "integers or booleans"),
        (lambda x: x[: math.reduce_sum(x)], "integer scalars"),
        (lambda x: x[: base.shape_of(x)], "integer scalars"),
        (lambda x: x[..., [0], ...], "only one"),
        (lambda x: x[0, 0, [0]], "has 2 axes"),
        (lambda x: x[:, [-5]], "holds -5"),
        (lambda x: x[:, [True, False]], "does not fit"),
        (lambda x: x[[0, 1], [0, 1, 2]], "broadcast"),
        (lambda x: x[[-4]].eval({x: np.ones((3, 4))}), "holds -4"),
        (lambda x: x[[True]].eval({x: np.ones((3, 4))}), "reshape"),
    ],
)
def test_what_numpy_refuses_is_refused(mistake, words):
    with pytest.raises(OpError, match=words):
        mistake(Graph().placeholder("x", (None, 4)))


METHODS = [
    *(
        f"x.{name}({axis}, keepdims={keepdims})"
        for name in ("sum", "prod", "mean", "var", "std", "max", "min", "any", "all")
        for axis, keepdims in [(None, False), (-2, True), ((0, -1), False), ((), True)]
    ),
    *(f"x.{name}" for name in ("T", "mT", "ravel()", "flatten('F')", "swapaxes(0, -2)")),
    *("x.argmax()", "x.argmax(keepdims=True)", "x.argmin(-1)", "x.argmin(1, keepdims=True)"),
    *("x.cumsum()", "x.cumsum(-3)", "x.var(1, ddof=1)", "np.std(x, (0, 1), ddof=2)"),
    *("x.clip(0, 1)", "x.clip(max=x[0] * 2)", "np.clip(x, 1, None)", "x.clip(2, 1)"),
    *("x[:1].squeeze()", "x[:, :1].squeeze(-3)", "x[:1].squeeze(0)", "x.squeeze(())"),
    *("x.reshape(4, -1)", "x[:0].reshape(5, 0, 7)", "x.transpose(1, -1, 0, 2)"),
    *("x[:0].sum(0)", "x[:0].prod(0)", "x[:0].all()", "x[0, 0, 0, 0].cumsum()"),
    *("x @ x.mT", "x[0, 0, 0] @ x.mT", "x @ x[0, 0, 0]", "x[0, 0, 0] @ x[1, 0, 0]"),
    *("x[:, :1] @ x[0].mT", "x[0, 0] @ x.mT", "x[..., :0] @ x[..., :0].mT"),
]


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize("sizes", SHAPES)
@pytest.mark.parametrize("text", METHODS)
def test_methods(text, sizes, tmp_path):
    def formula(x):
        return eval(text, {"x": x, "np": np})

    assert_as_numpy(formula, [X], sizes, tmp_path)
    assert_as_numpy(
        formula, [(X * 2).astype(np.int32)], sizes, tmp_path if sizes == "free" else None
    )
    if sizes == "fixed":
        assert_as_numpy(formula, [(X / 9 + 1).astype(np.float32)], sizes)
    if sizes == "fixed" and "@" not in text:  # it takes no booleans
        assert_as_numpy(formula, [X > 0], sizes)


FLOATS = [[1.0, -1.0, 0.3, 7.5, 0.0, -6.0, 1e9], [[0.1], [-0.1], [2.0], [-1.5], [0.01]]]
INTEGERS = [np.array([7, -7, 0, 100], np.int32), np.array([[1], [3], [5]], np.int32)]
BOOLEANS = [[True, False], [[True], [False]]]


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize(
    ("text", "arrays"),
    [
        *((text, FLOATS) for text in ("x // y", "x // 0.1", "1 // y", "x % y", "x**2", "2**y")),
        *((f"x {sign} y", INTEGERS) for sign in ("//", "%", "**", "&", "|", "^", "<<", ">>")),
        *((text, INTEGERS) for text in ("1 << y", "-99 >> y", "~x", "x % -3", "x & True")),
        *((text, INTEGERS) for text in ("(x > 0) & y", "y | (x > 0)", "(x > 0) ^ y")),
        *((text, BOOLEANS) for text in ("x & y", "x | False", "True ^ x", "~x", "True & y")),
    ],
)
def test_operators(text, arrays, tmp_path):
    def formula(x, y):
        return eval(text, {"x": x, "y": y})

    # Central differences would cross the steps of `//` and `%`.
    assert_as_numpy(formula, arrays, "free", tmp_path, is_smooth=False)


def test_floor_division_of_floats_is_numpys_on_many_decimals():
    x, y = np.arange(-200, 200) / 10, np.r_[-50:0, 1:50][:, None] / 100
    for dtype in (np.float32, np.float64):
        assert_as_numpy(lambda x, y: x // y, [x.astype(dtype), y.astype(dtype)], "fixed")


@pytest.mark.filterwarnings("ignore:.*Java")
@pytest.mark.parametrize(
    ("call", "shape"),
    [
        (lambda x, n: base.range(n) * x[0, 0], (None,)),
        (lambda x, n: base.linspace(x[0, 0], x[0, 1], n), (None,)),
        (lambda x, n: base.linspace(0, n, n) * x[0, 0], (None,)),
        (lambda x, n: base.fill([n, 2], x[0, 0]), (None, 2)),
        (lambda x, n: linalg.eye(2, n), (2, None)),
        (lambda x, n: x[:, :4].reshape(n, 2, -1), (None, 2, None)),
        (lambda x, n: base.broadcast_to(x[0, :4], (n, 4)), (None, 4)),
        (lambda x, n: base.tile(x[:, :4], (n, 2)), (None, None)),
        (lambda x, n: base.roll(x, (n, 1), (1, 0)), (None, None)),
        (lambda x, n: nn.pad(x, [[0, n], [1, 1]]), (None, None)),
        (lambda x, n: nn.top_k(x, n).values, (None, None)),
        (lambda x, n: base.onehot([0, 1], n), (2, None)),
        (lambda x, n: base.sequence_mask([1, 2], n), (2, None)),
        (lambda x, n: random.normal([n, 2]) * 0, (None, 2)),
        (lambda x, n: random.uniform([2, n]) * 0, (2, None)),
        (lambda x, n: base.split_v(x, [n, 2], 1)[1], (None, 2)),
    ],
)
def test_ops_take_free_sizes(call, shape, tmp_path):
    def formula(x):
        return call(x, len(x) if isinstance(x, np.ndarray) else base.size_at(x, 0))

    assert assert_as_numpy(formula, [X[:, 0, 0]], "free", tmp_path).shape == shape
