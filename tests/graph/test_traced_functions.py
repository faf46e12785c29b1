"""`ndops.function` and `ndops.value_and_grad`."""

import concurrent.futures
import pickle
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import base, math, nn, random
from ndops_runtime.graph.traced_functions import MOST_TRACES

X = np.array([[1.0, -2.0, 3.0], [0.5, 4.0, -1.0]])
TWO_DRAWS = """opList {
  name: "noisy" argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS }
  argDescriptor { name: "output" argType: OUTPUT_TENSOR
                  definition: "x + random.normal(x.shape) - random.normal(x.shape)" }
}"""


@ndops.function
def gated(x, gain=1.0):
    return x * nn.sigmoid(x) * gain


def energy(x, w):
    return (math.tanh(x @ w) ** 2).sum()


def counting(f):
    calls = []
    return ndops.function(lambda *args, **kwargs: calls.append(0) or f(*args, **kwargs)), calls


def test_each_set_of_shapes_dtypes_and_options_has_one_trace():
    scaled, traces = counting(lambda x, by: x * by)
    whole = np.arange(3)
    for _ in range(2):
        assert scaled(whole, 1).dtype == np.int64
        assert scaled(whole, 1.0).dtype == np.float64
        assert scaled(np.float32(whole), 1.0).dtype == np.float32
        assert scaled(whole[:2], 1).shape == (2,)
        assert np.isnan(scaled(whole, float("nan"))).all()
        assert np.signbit(scaled(X[0, :1], -0.0)) != np.signbit(scaled(X[0, :1], 0.0))
    assert len(traces) == 7


def test_the_cache_of_traces_is_bounded():
    shifted, traces = counting(lambda x, by: x + by)
    for by in (*range(MOST_TRACES + 1), MOST_TRACES, 0):
        assert shifted(X, by)[0, 0] == 1 + by
    assert len(traces) == MOST_TRACES + 2


def test_inputs_and_results_may_be_nested():
    class Pair(NamedTuple):
        total: object
        rest: object

    nested = ndops.function(lambda xs, by: Pair(xs[0] + xs[1] + by["w"], [None, (by["k"],)]))
    result = nested([X, X], {"w": X, "k": 3})
    assert type(result) is Pair and result.rest == [None, (3,)]
    assert_array_equal(result.total, 3 * X)


def test_a_result_shares_no_memory_with_an_input_or_another_result():
    results = ndops.function(lambda x: (x, x.T, y := x + 1, y, y[0]))(X)
    for at, result in enumerate(results):
        assert result.flags.writeable
        assert not any(np.shares_memory(result, other) for other in (X, *results[:at]))


@pytest.mark.parametrize(
    "noisy", [lambda x: x + random.normal(x.shape), lambda x: nn.dropout(x + 9, 0.5)]
)
def test_each_call_draws_afresh_from_the_shared_seed(noisy):
    traced, zeros = ndops.function(noisy), np.zeros(64)
    random.set_seed(3)
    first, second = traced(zeros), traced(zeros)
    random.set_seed(3)
    assert (first != second).any() and (traced(zeros) == first).all()


def test_a_seeded_op_draws_what_it_draws_on_arrays():
    def seeded(x):
        return nn.dropout(x, 0.5, seed=1) + random.normal(x.shape, seed=-2)

    ones, traced = np.ones(64), ndops.function(seeded)
    for _ in range(2):
        assert_array_equal(traced(ones), seeded(ones))
        _, grad = ndops.value_and_grad(lambda x: seeded(x).sum())(ones)
        assert_array_equal(grad, nn.dropout(ones, 0.5, seed=1))


@pytest.mark.parametrize("size", [64, 2**15])
def test_only_the_ops_with_no_seed_draw_afresh(library, size):
    noisy = library(TWO_DRAWS, "two_draws").base.noisy
    both, zeros = ndops.function(lambda x: (noisy(x, seed=5), noisy(x))), np.zeros(size)
    first, second = both(zeros), both(zeros)
    assert first[0].any() and (first[0] == second[0]).all() and (first[1] != second[1]).all()


def test_the_gradient_sees_the_draw_of_the_value():
    value, grad = ndops.value_and_grad(lambda x: nn.dropout(x, 0.5).sum())(np.ones(64))
    assert value == grad.sum() and 0 < np.count_nonzero(grad) < 64


def test_a_ufunc_is_answered_with_the_way_out():
    with pytest.raises(TypeError, match=r"ndops\.math\.tanh"):
        ndops.value_and_grad(lambda x: np.tanh(x).sum())(X)


def test_an_assertion_holds_though_nothing_uses_it():
    def checked(x):
        base.check_numerics(x)
        return x + 1

    with pytest.raises(ndops.OpError):
        ndops.function(checked)(np.array([np.nan]))


@pytest.mark.parametrize(
    ("f", "arguments", "error", "words"),
    [
        (lambda x: x if x.sum() > 0 else -x, [X], TypeError, "Python's `if`"),
        (lambda x: "text", [X], ndops.OpError, "must return tensors"),
        (lambda x, option: x, [X, {1}], ndops.OpError, "hashable"),
        (lambda x: x, [np.ma.masked_less(X, 0)], ndops.OpError, "mask"),
    ],
)
def test_a_mistake_gets_a_clear_error(f, arguments, error, words):
    with pytest.raises(error, match=words):
        ndops.function(f)(*arguments)
    assert base.range(2).tolist() == [0, 1]  # the trace has ended


def test_threads_share_one_trace():
    doubled, traces = counting(lambda x: 2 * x)
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        results = list(pool.map(doubled, [X + at for at in range(64)]))
    assert len(traces) == 1
    assert_array_equal(results, [2 * (X + at) for at in range(64)])


def test_they_pickle_if_the_function_does():
    w = X.T.copy()
    for traced, arguments in [(gated, [X]), (ndops.function(energy), [X, w])]:
        assert_array_equal(pickle.loads(pickle.dumps(traced))(*arguments), traced(*arguments))
    both = pickle.loads(pickle.dumps(ndops.value_and_grad(energy, argnums=(0, 1))))
    assert [grad.shape for grad in both(X, w)[1]] == [(2, 3), (3, 2)]


def test_gradients_are_those_of_calculus():
    w = np.array([[0.1], [0.2], [-0.3]])
    value, (by_w, by_x) = ndops.value_and_grad(energy, argnums=(1, 0))(X, w)
    y = np.tanh(X @ w)
    assert_allclose(value, (y**2).sum())
    assert_allclose(by_w, X.T @ (2 * y * (1 - y**2)))
    assert_allclose(by_x, 2 * y * (1 - y**2) @ w.T)


def test_what_argnums_names_is_an_input_even_if_it_is_a_number_or_a_list():
    assert ndops.value_and_grad(lambda x: x**3)(2) == (8, 12)
    assert ndops.value_and_grad(lambda x: x[0] * x[1])([2, 5])[1].tolist() == [5, 2]
    _, grads = ndops.value_and_grad(lambda p: (p["a"] * p["b"][0]).sum())({"a": 3.0, "b": [X]})
    assert grads["a"] == X.sum() and (grads["b"][0] == 3).all()


def test_a_nested_gradient_treats_the_outer_value_as_a_constant():
    def outer(x):
        return x * ndops.value_and_grad(lambda y: x + y)(x)[1]

    assert ndops.value_and_grad(outer)(3.0) == (3, 1)


def test_given_variables_they_add_nodes():
    graph = ndops.Graph()
    x = graph.placeholder("x", (None, 3), np.float64)
    _, slope = ndops.value_and_grad(lambda x: (gated(x, gain=2.0) ** 2).sum())(x)
    by_graph = graph.gradients({"x": X}, (gated(x, gain=2.0) ** 2).sum(), [x])["x"]
    assert_allclose(slope.eval({"x": X}), by_graph)


@pytest.mark.parametrize(
    ("f", "argnums", "x", "words"),
    [
        (lambda x: x, 0, X, "gives a scalar"),
        (lambda x: (x.sum(), x), 0, X, "gives a scalar"),
        (lambda x: x.sum(), 1, X, "argnums names argument 1"),
        (lambda x: x.sum() / 2, 0, np.arange(3), "needs floats"),
    ],
)
def test_value_and_grad_refuses_what_has_no_gradient(f, argnums, x, words):
    with pytest.raises(ndops.OpError, match=words):
        ndops.value_and_grad(f, argnums)(x)


def test_only_a_bridge_imports_its_framework():
    code = (
        "import sys, ndops; ndops.to_torch, ndops.to_jax, ndops.value_and_grad(abs)(1.0)\n"
        "assert not {'torch', 'jax'} & sys.modules.keys()\n"
        "sys.modules['torch'] = None; ndops.to_torch(abs)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'ndops[torch]'" in done.stderr
