"""Regions, which run in blocks, give what their ops give one by one on whole arrays."""

import tracemalloc
import warnings

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import Graph, OpError, base, math, nn, ops
from ndops_runtime.ops import definition_calls
from ndops_runtime.optimizing.fusion import cache_blocks
from tests.support.plans import both_ways, normal, ops_in_plan


@pytest.fixture(autouse=True, params=[1, 2], ids=["one thread", "two threads"])
def tiny_blocks(request, monkeypatch, optimize_and_verify_everything):
    monkeypatch.setattr(cache_blocks, "_BLOCK", 2**8)
    monkeypatch.setattr(cache_blocks, "_SHARED_BLOCK", 2**9)
    with threadpoolctl.threadpool_limits(request.param, "blas"):
        yield


def laid_out(array, random):
    """The array or, if it is broadcast, one like it, in some layout and read-only."""
    array = [
        array,
        np.asfortranarray(array),
        np.repeat(array, 2, -1)[..., ::2],
        array[::-1].copy()[::-1],
        np.broadcast_to(array[:1], array.shape),
        np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0),
    ][random.integers(6)].view()
    array.flags.writeable = False
    return array


ROWS = "axis=-1, keepdims=True"
FORMS = [
    "A + B",
    "A - B",
    "A * B",
    "A / (2 + B * B)",
    "tanh(A) ** 3",
    "sigmoid(A) * A",
    "maximum(A, 0.25) - minimum(0.5, B)",
    "select(A > 0.125, A, B)",
    "select(A < 0.125, 0, B) + select(x > 0, B, 0)",
    "A * (x > 0)",
    "clip_by_value(A, -1, 1) + softplus(B)",
    "A + (x > 0).astype('int32')",
    f"A - B.mean({ROWS})",
    f"A * rsqrt((B * B).sum({ROWS}) + 1)",
    f"A + reduce_logsumexp(B, {ROWS})",
    f"A / (1 + reduce_norm2(B, {ROWS}))",
    f"A * B.var({ROWS}) - (x * 2).max({ROWS})",
    "A + tanh(B.sum(axis=-1))[..., None]",
    "A * expand_dims(sin(B[..., 0]), -1)",
    "A - B.mean(axis=0, keepdims=True)",
    "A * (x * B).mean()",
    "softmax(A, axis=-1) + log_softmax(B, axis=-1)",
    "A[..., ::-1] * A",
    "concat([-A[..., 1:], A[..., :1]], axis=-1)",
    "A + stack([x[..., 0] * 2, (x + B)[..., -1]], axis=-1).sum(axis=-1)[..., None]",
]


def random_op(number):
    """Each value builds on earlier ones, and two of them are the outputs."""
    random, names, lets = np.random.default_rng(number), ["x", "y", "x"], ""
    for at in range(random.integers(2, 7)):
        form = FORMS[number % len(FORMS) if at == 1 else random.integers(len(FORMS))]
        value = form.replace("A", random.choice(names[-2:])).replace("B", random.choice(names))
        lets += f'let: "v{at} = {value}"\n'
        names.append(f"v{at}")
    return f"""opList {{ name: "formula{number}" {lets}
        argDescriptor {{ name: "x" argType: INPUT_TENSOR dtypes: FLOATS }}
        argDescriptor {{ name: "y" argType: INPUT_TENSOR dtypes: FLOATS }}
        argDescriptor {{ name: "last" argType: OUTPUT_TENSOR definition: "{names[-1]} * y" }}
        argDescriptor {{ name: "other" argType: OUTPUT_TENSOR definition: "{names[-2]} + x" }} }}"""


def assert_close(plain, blocked):
    for wanted, found in zip(plain, blocked, strict=True):
        tolerance = 300 * np.finfo(wanted.dtype).eps
        assert_allclose(found, wanted, 0, tolerance * max(np.abs(wanted).max(), 1), strict=True)


def test_blocked_definitions_give_the_values_and_gradients_of_plain_ones(project, monkeypatch):
    count = 2 * len(FORMS)
    package = project.load("\n".join(map(random_op, range(count))))
    for number in range(count):
        function, random = getattr(package.base, f"formula{number}"), np.random.default_rng(number)
        shape = [(70, 33), (301, 2), (3, 29, 7), (1, 5, 9, 40), (2, 1100)][random.integers(5)]
        other = [shape, shape[-1:], shape[-2:], (*shape[:-1], 1), (1, *shape[1:])][number % 5]
        dtype = [np.float32, np.float64][random.integers(2)]
        x, y = (laid_out(random.normal(size=one).astype(dtype), random) for one in (shape, other))
        results = []
        for large in (2**62, 0):
            monkeypatch.setattr(definition_calls, "LARGE", large)
            monkeypatch.setattr(definition_calls, "find_route", lambda key: None)
            results.append(function(x, y))
        assert_close(*results)

        g, feeds = Graph(), {"x": x, "y": y}
        is_free = random.integers(3) == 0
        inputs = [
            g.placeholder(name, [None if is_free else array.shape[0], *array.shape[1:]], dtype)
            for name, array in feeds.items()
        ]
        last, earlier = function(*inputs)
        loss = (last * earlier).mean()
        assert_close(*both_ways(g, lambda: g.gradients(feeds, loss, inputs).values()))  # noqa: B023


CLASSES = [
    cls
    for name in ops.__all__
    if hasattr(cls := getattr(ops, name), "descriptor") and cls.descriptor.kernel
]
ELEMENTWISE = [cls for cls in CLASSES if cls.descriptor.elements_from == "elementwise"]
REDUCTIONS = [
    cls
    for cls in CLASSES
    if cls.descriptor.shape_rule == "reduce"
    and len(cls.descriptor.outputs) == 1
    and {"axis", "keepdims"} <= {parameter.name for parameter in cls.descriptor.parameters}
]
NEEDED = {
    "cast": {"dtype": np.float64},
    "percentile": {"q": 30},
    "clip_by_value": {"low": -1, "high": 2},
    "first_index": {"condition": "greater"},
    "last_index": {"condition": "greater"},
    "match_condition": {"condition": "greater"},
}


@np.errstate(all="ignore")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_op_that_may_join_a_region_gives_its_kernels_values_there(dtype):
    values = normal(60, 11, dtype=dtype)
    values[::9, :6] = np.nan, 0, np.inf, 1, -np.inf, -99
    for cls in (*ELEMENTWISE, *REDUCTIONS):
        g, options = Graph(), NEEDED.get(cls.function_name, {})
        x = g.placeholder("x", values.shape, dtype)
        count = sum(parameter.kind == "tensor" for parameter in cls.descriptor.parameters)
        options = options if cls in ELEMENTWISE else options | {"axis": -1}
        y = cls(*[x + 0, x[::-1, ::-1]][:count], **options).output_variable()
        plain, blocked = both_ways(g, lambda: y.eval({"x": values}))  # noqa: B023
        assert_allclose(blocked, plain, 1e-5, 1e-6, err_msg=cls.__name__, strict=True)
        assert any("Add+" in row.op for row in g.profile({"x": values}, y)), cls.__name__


def test_a_formula_and_its_gradients_are_one_region():
    g, feeds = Graph(), {"x": normal(90, 40), "gain": normal(40)}
    x, gain = (g.placeholder(name, array.shape) for name, array in feeds.items())
    y = x * math.rsqrt((x**2).mean(axis=-1, keepdims=True) + 1e-6) * gain
    grads = g.gradient_variables(math.tanh(y).sum(), [x, gain])
    (region,) = ops_in_plan(g, feeds, *grads.values())
    assert not any(name in region for name in ("Bp", "Like", "Pow", "Broadcast"))


def test_totals_across_many_blocks_lose_no_digits():
    x = np.full((2**14, 8), 0.1, np.float32)
    total, mean = ndops.function(lambda x: ((x + 0).sum(axis=0), (x * 3e38).mean()))(x)
    assert_allclose(total, np.full(8, 2**14 * 0.1, np.float32), 3e-7, strict=True)
    assert_allclose(mean, np.float32(3e37), 3e-7, strict=True)


def test_a_row_whose_sum_overflows_has_its_mean_and_a_true_overflow_warns():
    x = np.full((50, 64), 1e19, np.float32)
    with warnings.catch_warnings(action="error"):
        assert_allclose(ndops.function(lambda x: (x * x).mean(axis=-1))(x), 1e38, 1e-6)
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert np.isposinf(ndops.function(lambda x: (x * x).sum(axis=-1))(x)).all()


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("width", [3, 4096, 100_001])
def test_norms_and_sums_of_rows_keep_their_digits(scale, width):
    x = np.full((4, width), 0.1 * scale, np.float32)
    norms, sums = ndops.function(
        lambda x: (math.reduce_norm2(-x, -1), ((x / scale) ** 2).sum(axis=-1))
    )(x)
    assert_allclose(norms, 0.1 * scale * width**0.5, 1e-5)
    assert_allclose(sums, 0.01 * width, 1e-5)


@pytest.mark.parametrize("width", [9, 100, 512])
def test_the_extremes_of_many_short_rows_are_numpys(width):
    x = normal(4, 300, width)
    x[1, 5, 3] = np.nan
    assert_array_equal(math.reduce_max(x, -1), x.max(-1), strict=True)
    assert_array_equal(math.reduce_min(x, 2, keepdims=True), x.min(2, keepdims=True), strict=True)


def test_a_refusal_in_the_last_block_is_raised():
    divisors = np.ones((100, 20), np.int32)
    divisors[-1, -1] = 0
    with pytest.raises(OpError, match="zero"):
        ndops.function(lambda x, n: x * math.floordiv(n + 1, n))(normal(100, 20), divisors)


@pytest.mark.parametrize("sizes", [(1, 80), (80, 1), (80, 80), (0, 1)])
def test_free_sizes_may_turn_out_to_broadcast(sizes):
    g = Graph()
    x, y = g.placeholder("x", (None, 9)), g.placeholder("y", (None, 9))
    feeds = {"x": normal(sizes[0], 9), "y": normal(sizes[1], 9)}
    ops_in_plan(g, feeds, early := math.exp(x), nn.softmax(early * y), (early + y).sum(axis=0))


def test_a_concat_does_not_broadcast_in_blocks():
    g = Graph()
    x, y = g.placeholder("x", (None, 9)), g.placeholder("y", (None, 9))
    with pytest.raises(OpError):
        base.concat([x + 1, y], axis=-1).eval({"x": normal(80, 9), "y": normal(1, 9)})


def test_one_vector_may_be_both_a_column_and_a_row():
    v = normal(70)
    found = ndops.function(lambda v: (doubled := v + v)[:, None] * doubled - doubled[::-1])(v)
    assert_array_equal(found, (2 * v)[:, None] * (2 * v) - 2 * v[::-1])


def test_a_region_needs_little_memory_beside_its_output(monkeypatch):
    monkeypatch.setattr(cache_blocks, "_BLOCK", 2**14)
    monkeypatch.setattr(cache_blocks, "_SHARED_BLOCK", 2**14)
    x = normal(1024, 512)
    f = ndops.function(lambda x: nn.softmax(base.select(x > 0, x**2, math.sin(x))) * math.exp(x))
    f(x)
    tracemalloc.start()
    f(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * x.nbytes
