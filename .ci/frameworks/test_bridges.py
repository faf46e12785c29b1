"""`to_torch` and `to_jax`, which need the frameworks themselves."""

import functools
import pickle
import shutil

import dask.array
import jax
import joblib
import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

import ndops
from ndops import base, math, nn, random
from ndops_runtime.bridges import torch_ops
from ndops_runtime.testing.bridge_checks import bridges_agree
from ndops_runtime.testing.variants import tensors_of
from tests.conftest import project  # noqa: F401 a fixture
from tests.support.samples import each_op, is_data, samples_of
from tests.support.schemas import ROOT

X = np.array([[1.0, -2.0, 3.0], [0.5, 4.0, -1.0]], np.float32)
SIZED_BY_VALUES = {"listdiff", "unique_slices"}
pytestmark = pytest.mark.filterwarnings("ignore:::torch")  # what torch says of its own code


class Recorder(TorchDispatchMode):
    """Notes the calls of ndops' custom ops."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func.namespace == "ndops":
            self.calls.append((func, args))
        return func(*args, **(kwargs or {}))


@each_op()
def test_each_differentiable_op_has_its_own_values_and_gradients_in_both(name):
    cls = ndops.op_class(name)
    if cls.do_diff is ndops.Op.do_diff or cls.namespace == "lists":
        pytest.skip("it has no gradient, or works on tensor lists")
    samples = samples_of(name)
    tried = next(filter(None, map(bridges_agree, samples)), [])
    if not any(is_data(*tensor) for op in samples for tensor in tensors_of(op)):
        pytest.skip("only its options have a gradient")
    assert tried == (
        ["torch"] if cls.descriptor.is_random or name in SIZED_BY_VALUES else ["torch", "jax"]
    )


@pytest.mark.parametrize(
    ("f", "tensors"),
    [
        (nn.softmax, [X]),
        (lambda x: x, [X]),
        (lambda x, w: math.tanh(x @ w.T).sum(), [X, X]),
        (functools.partial(nn.top_k, k=2), [X]),
        (lambda x, ids: x[ids].T, [X, np.array([1, 1, 0])]),
        (lambda x: nn.dropout(x, 0.5), [X]),
        (lambda x: x[x > 0], [X]),
        (lambda x: 2 * x, [X[:0]]),
    ],
)
def test_the_custom_ops_pass_opcheck(f, tensors):
    given = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in tensors]
    bridged = ndops.to_torch(f)
    with Recorder() as recorder:
        result = bridged(*given)
        (result[0] if isinstance(result, tuple) else result).sum().backward()
    assert len(recorder.calls) == 2
    for op, arguments in recorder.calls:
        fresh = [
            one.detach().clone().requires_grad_(one.is_floating_point())
            if torch.is_tensor(one)
            else one
            for one in arguments
        ]
        torch.library.opcheck(op, tuple(fresh))


def test_torchs_transforms_see_the_op_and_its_gradient():
    x, bridged = torch.tensor(X), ndops.to_torch(nn.softmax)
    for transform in (
        lambda f: torch.vmap(torch.func.grad(lambda row: f(row)[0])),
        lambda f: torch.func.jacrev(torch.func.jacrev(f)),
        lambda f: lambda x: torch.autograd.functional.jacobian(f, x, vectorize=True),
        lambda f: make_fx(lambda x: f(x))(torch.zeros_like(x)),
    ):
        torch.testing.assert_close(transform(bridged)(x), transform(lambda x: x.softmax(-1))(x))


def test_bfloat16_keeps_its_dtype():
    x = torch.tensor(X, dtype=torch.bfloat16, requires_grad=True)
    y = ndops.to_torch(math.tanh)(x)
    torch.testing.assert_close(y, torch.tanh(x))
    wanted = torch.autograd.grad(torch.tanh(x).sum(), x)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x), wanted, atol=0.01, rtol=0.02)
    slope = jax.grad(lambda x: ndops.to_jax(math.square)(x).sum())(X.astype(ml_dtypes.bfloat16))
    assert slope.dtype == ml_dtypes.bfloat16 and (slope == 2 * X).all()


def test_a_result_shares_no_memory_with_an_input():
    x = torch.tensor(X)
    for result in ndops.to_torch(lambda x: (x, x.T, x[0]))(x):
        result.zero_()
    assert (x.numpy() == X).all()


def test_an_unused_output_does_not_spoil_the_gradient():
    def with_roots(x):
        return (x * x).sum(), math.sqrt(x * 0)

    x = torch.tensor(X, requires_grad=True)
    ndops.to_torch(with_roots)(x)[0].backward()
    assert_allclose(x.grad, 2 * X)
    assert_allclose(jax.grad(lambda x: ndops.to_jax(with_roots)(x)[0])(X), 2 * X)


def test_second_gradients_pass_through_a_kept_output():
    x = torch.tensor(np.float64(X), requires_grad=True)
    assert torch.autograd.gradgradcheck(ndops.to_torch(nn.softmax), [x])
    second = jax.grad(jax.grad(ndops.to_jax(math.exp)))
    assert_allclose(jax.jit(second)(np.float32(1)), np.e, rtol=1e-6)


@pytest.mark.parametrize("backend", ["eager", "aot_eager", "inductor"])
def test_torch_compiles_several_outputs_options_and_draws(backend):
    best, noise = ndops.to_torch(nn.top_k), ndops.to_torch(lambda x: nn.dropout(x, 0.5))

    @torch.compile(fullgraph=True, backend=backend)
    def step(x, k):
        found = best(x, k=k)
        return found.values.sum(), found.indices, noise(x.flatten().repeat(20))

    torch.compiler.reset()
    for k in (1, 2):
        x = torch.tensor(X, requires_grad=True)
        total, indices, first = step(x, k)
        assert torch.equal(indices, x.topk(k).indices) and not torch.equal(first, step(x, k)[2])
        assert torch.autograd.grad(total, x)[0].sum() == 2 * k


def test_torchs_seed_decides_the_draws():
    noise = ndops.to_torch(lambda x: x + random.normal(x.shape))
    draws = [noise(torch.zeros(8)) for _ in map(torch.manual_seed, (1, 1, 2))]
    assert torch.equal(draws[0], draws[1]) and not torch.equal(draws[0], draws[2])


def test_jax_narrows_positions_and_maps_over_rows():
    found = jax.jit(jax.vmap(functools.partial(ndops.to_jax(nn.top_k), k=1)))(X)
    assert found.indices.dtype == np.int32 and found.indices.tolist() == [[2], [1]]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ndops.to_torch(math.tanh)(torch.ones(2, device="meta")), "CPU"),
        (lambda: ndops.to_torch(math.tanh)(torch.ones(2).to_sparse()), "dense"),
        (lambda: base.concat([torch.ones(2, requires_grad=True)] * 2), "to_torch"),
        (lambda: ndops.function(math.tanh)(torch.ones(2, requires_grad=True)), "to_torch"),
        (lambda: torch.func.jacfwd(ndops.to_torch(math.tanh))(torch.ones(2)), "forward-mode"),
        (lambda: jax.jit(math.tanh)(X), "to_jax"),
        (lambda: ndops.to_jax(lambda x: nn.dropout(x, 0.5))(X), "jax.random"),
        (lambda: jax.jit(ndops.to_jax(lambda x: x[x > 0]))(X), "only the values tell"),
    ],
)
def test_what_a_framework_cannot_do_is_refused(call, words):
    with pytest.raises(ndops.OpError, match=words):
        call()


def test_a_module_that_holds_a_bridge_pickles():
    module = torch.nn.Module()
    module.gate = ndops.to_torch(nn.mish)
    x = torch.tensor(X)
    torch.testing.assert_close(
        pickle.loads(pickle.dumps(module)).gate(x), torch.nn.functional.mish(x)
    )


def test_a_traced_function_runs_in_other_processes():
    swish = ndops.function(lambda x: x * nn.sigmoid(x))
    in_joblib = joblib.Parallel(2)(joblib.delayed(swish)(row) for row in X)
    in_dask = dask.array.from_array(X, chunks=(1, 3)).map_blocks(swish)
    assert_allclose(in_joblib, nn.swish(X), rtol=1e-6)
    assert_allclose(in_dask.compute(scheduler="processes", num_workers=2), nn.swish(X), rtol=1e-6)


def test_the_command_tries_a_users_ops_through_both(project, monkeypatch):  # noqa: F811
    shutil.copytree(ROOT / "examples/own_op", project.folder, dirs_exist_ok=True)
    project.ndops("generate", "acme.pbtxt", "-o", "pkg")
    printed = project.ndops("test", "pkg")
    assert "2 ops through to_torch" in printed and "2 ops through to_jax" in printed
    monkeypatch.setattr(torch_ops, "_from_numpy", lambda array: torch.from_numpy(array) + 1)
    assert "[bridges] in torch" in project.ndops("test", "pkg", status=1)
