"""A library that is written in NumPy's words gives NumPy's values, by every route."""

import ml_dtypes
import numpy as np
import pytest

from ndops_runtime.execution import plan
from ndops_runtime.ops import definition_calls
from tests.support import formulas
from tests.support.formulas import assert_same, in_graph, listed, output, tensor
from tests.support.numpy_library import CASES
from tests.support.schemas import op

TOLERANCES = {np.float64: 1e-11, np.float32: 2e-5, np.float16: 2e-3, ml_dtypes.bfloat16: 2e-2}
each_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture(scope="module")
def ops(library):
    return library("".join(case.declared(name) for name, case in CASES.items()), "in_numpy").base


@each_case
@pytest.mark.parametrize("is_large", [False, True])
def test_on_arrays_it_gives_numpys_values(ops, monkeypatch, name, is_large):
    monkeypatch.setattr(definition_calls, "find_route", lambda key: None)
    if is_large:
        monkeypatch.setattr(definition_calls, "LARGE", 0)
        monkeypatch.setattr(plan, "LARGE", 0)
    case = CASES[name]
    for dtype, tolerance in TOLERANCES.items():
        arrays = case.arrays(dtype)
        results = listed(getattr(ops, name)(**arrays, **case.options))
        wanted = case.by_numpy(arrays)
        if dtype != np.float64:
            wanted = [one.astype(result.dtype) for one, result in zip(wanted, results, strict=True)]
        assert_same(results, wanted, tolerance)


@each_case
@pytest.mark.parametrize("sizes", ["fixed", "free", "no rank"])
def test_a_graph_gives_what_arrays_give(ops, monkeypatch, name, sizes):
    monkeypatch.setattr(plan, "LARGE", 0)
    case, function = CASES[name], getattr(ops, name)
    arrays = case.arrays(np.float32)
    wanted = function(**arrays, **case.options)
    built = in_graph(function, arrays, case.options, sizes)
    routes = [formulas.ran, formulas.optimized, formulas.reloaded, formulas.unpickled]
    for route in routes if sizes == "no rank" else [*routes, formulas.exported]:
        assert_same(route(*built), wanted, 2e-5, route.__name__)


@each_case
def test_it_has_two_derivatives(ops, name):
    case = CASES[name]
    built = in_graph(getattr(ops, name), case.arrays(np.float64), case.options, "free")
    formulas.assert_two_derivatives(*built)


@pytest.mark.parametrize(
    "formula, message",
    [
        ("np.take_along_axis(x, x, 1)", "write gather_elements(x, indices, axis=...)"),
        ("hstack([x, x])", "no op is named hstack; write concat"),
        ("np.concatenat([x])", "did you mean concatenate"),
        ("np.random.randn(3)", "write random.normal(shape)"),
        ("np.tril()", "tril: missing a required argument"),
        ("(x + 1).sqrt()", "a tensor has no method sqrt; write sqrt(x)"),
        ("x * np.tau", "np.tau is no constant"),
        ("softmax(x, -1)", "give axis by name"),
        ("max([x, x])", "cannot order tensors"),
        ("max(x, 0)", "write maximum(x, y) or x.max()"),
        ("np.eye(" * 20 + "2" + ")" * 20, "too-large"),
    ],
)
def test_what_formulas_lack_is_pointed_to(project, formula, message):
    assert message in project.generate(op("f", tensor("x"), output(formula)), status=2)


def test_a_bare_name_is_the_ops_and_np_makes_it_numpys(project):
    outputs = output("round(x)", name="by_op"), output("np.round(x)", name="by_numpy")
    own = op("where", tensor("x"), output("np.where(x > 1, x, 0)"))
    package = project.load(op("f", tensor("x"), *outputs, output("where(x)")) + own)
    assert "write np.round or math.round [unlike-numpy]" in project.ndops("lint", "ops.pbtxt")
    assert [one.tolist() for one in package.base.f([0.5, 2.5])] == [[1, 3], [0, 2], [0, 2.5]]
