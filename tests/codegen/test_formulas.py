"""What a formula promises besides NumPy's values: dtypes, seeds, signatures and limits."""

import inspect
import json
import pickle
import sys
import time

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from tests.support import formulas
from tests.support.formulas import assert_same, field, in_graph, option, output, tensor
from tests.support.schemas import ROOT, op

X = tensor("x", "n")
WEAK = {
    "by_size": ("x / sqrt(n) + 1 / n", lambda x: x / 3**0.5 + 1 / 3),
    "by_option": ("x * log(scale) ** -2", lambda x: x * np.log(0.1) ** -2),
    "by_list": ("x * (2 * weights - 1) * (weights != 2)", lambda x: x * [1, 0, 5]),
    "by_sizes": ("x * concat([[n], [0.1, 1 / n]])", lambda x: x * [3, 0.1, 1 / 3]),
    "by_slice": (
        "x * (weights / 7)[:n] * ((weights > 1) & ~(weights > 2))",
        lambda x: x * [0, 2 / 7, 0],
    ),
}
DRAW = "random.uniform([n], dtype=x.dtype)"
SCHEMA = [
    *(
        op(name, X, option("weights", [1]), option("scale", 0.1), output(text))
        for name, (text, _) in WEAK.items()
    ),
    op(
        "sized",
        X,
        output("fill([2], n)", name="full"),
        output("range(n)", name="counted"),
        output("fill([2], 1 / n)"),
    ),
    op(
        "looked_up",
        tensor("ids"),
        option("weights", [1.0]),
        output("weights[ids] + np.array([1, 2])[ids]"),
    ),
    op("stepped", X, option("steps", [1]), output("x if steps == 1 else -x")),
    op("squares", X, output("sqrt((x * x).mean())")),
    op("two_draws", X, output(f"x * {DRAW}", name="first"), output(f"x * {DRAW}", name="second")),
    op("noisy", X, output(f"x * {DRAW}")),
    op(
        "nested",
        X,
        output("noisy(x)", name="first"),
        output("noisy(x)", name="second"),
        output(f"x * {DRAW}"),
    ),
    op("by_formula", tensor("x", "n", field("gradient", "grad * 2 * n")), output("x * 5", "n")),
    op(
        "shifted",
        X,
        option("by", 1, "positional: true"),
        option("scale", 1.0),
        output("x * scale + by"),
    ),
]


@pytest.fixture(scope="module")
def ops(library):
    return library("".join(SCHEMA), "by_formulas").base


def by_each_route(function, arrays, options):
    yield function(**arrays, **options)
    for sizes in ("fixed", "free"):
        built = in_graph(function, arrays, options, sizes)
        yield from (formulas.ran(*built), formulas.unpickled(*built), formulas.reloaded(*built))


@pytest.mark.parametrize("name", WEAK)
@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 1e-6), (np.float64, 1e-15)])
def test_weak_values_keep_float32_and_lose_no_digit_of_float64(ops, name, dtype, tolerance):
    x = np.array([1.0, -2.0, 3.0])
    for result in by_each_route(getattr(ops, name), {"x": x.astype(dtype)}, {"weights": [1, 2, 3]}):
        assert_same(result, WEAK[name][1](x).astype(dtype), tolerance)


def test_a_size_gives_the_same_dtype_whether_it_is_known_or_free(ops):
    for results in by_each_route(ops.sized, {"x": np.ones(3, np.float32)}, {}):
        assert_same(results, [np.full(2, 3), np.arange(3), np.full(2, 1 / 3)], 0)


def test_a_tensor_may_index_a_constant(ops):
    for result in by_each_route(ops.looked_up, {"ids": np.array([1, 0])}, {"weights": [0.5, 3.0]}):
        assert_same(result, np.array([5.0, 1.5]), 0)


def test_a_comparison_of_several_numbers_is_no_condition(ops):
    assert ops.stepped([1.0], steps=[2]) == -1
    with pytest.raises(ndops.OpError, match="ambiguous"):
        ops.stepped([1.0], steps=[2, 2])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_floats_are_computed_in_float32_and_rounded_once(ops, dtype):
    x = np.random.default_rng(0).uniform(300, 900, 50).astype(dtype)  # squares overflow float16
    wanted = np.sqrt(np.square(x.astype(np.float64)).mean()).astype(dtype)
    for result in by_each_route(ops.squares, {"x": x}, {}):
        assert_same(result, wanted, 0)


@pytest.mark.parametrize("name", ["two_draws", "nested"])
def test_a_seed_reaches_each_draw_and_no_two_are_alike(ops, name):
    function, x = getattr(ops, name), np.ones(8)
    draws = np.array(function(x, seed=1))
    assert len(np.unique([draws, function(x, seed=2), function(x), function(x)])) == 4 * draws.size
    assert_array_equal(function(x, seed=1), draws)


@pytest.mark.parametrize("name", ["two_draws", "nested"])
@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("size", [8, 2**15])
def test_a_gradient_repeats_the_draws(ops, name, seed, size):
    graph, feeds, names = in_graph(getattr(ops, name), {"x": np.ones(size)}, {"seed": seed}, "free")
    total = sum(graph[name] * (at + 1) for at, name in enumerate(names))
    slope = graph.gradient_variables(total, "x")["x"]
    values, slopes = graph.run(feeds, [total, slope]).values()
    assert_allclose(slopes, values)


def test_a_gradient_formula_comes_before_the_definition(ops):
    graph, feeds, names = in_graph(ops.by_formula, {"x": np.ones(3, np.float32)}, {}, "free")
    assert_same(graph.gradients(feeds, names, "x")["x"], np.full(3, 6, np.float32), 0)


def test_positional_keeps_an_option_positional(ops):
    kinds = [one.kind.name for one in inspect.signature(ops.shifted).parameters.values()]
    assert kinds == ["POSITIONAL_OR_KEYWORD", "POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY"]
    assert ops.shifted([1.0], 4, scale=2) == 6


@pytest.mark.parametrize(
    "formula, is_warned",
    [
        ("x * gain", True),
        ("add(x, gain)", True),
        ("x + gain.sum()", True),
        ("x * gain if gain is None else x", True),
        ("x if gain is None else x * gain", False),
        ("x * (1 if gain is None else gain)", False),
        ("x * gain if gain is not None and gain.ndim else x", False),
    ],
)
def test_lint_warns_of_what_may_be_none(project, formula, is_warned):
    schema = op("f", X, tensor("gain", None, "argOptional: true"), output(formula))
    said = project.ndops("lint", project.write("ops.pbtxt", schema))
    assert ("'gain' may be None" in said) == is_warned


def test_an_op_by_formula_imports_no_kernel_module(project):
    project.write("heavy.py", "def other(x):\n    return x\n")
    package = project.load('kernelModule: "heavy"' + op("f", X, output("x * x", "n")))
    graph, feeds, names = in_graph(package.base.f, {"x": np.ones(2)}, {})
    assert package.base.f([3.0]) == 9
    assert graph.gradients(feeds, names, "x")["x"].tolist() == [2, 2]
    assert "heavy" not in sys.modules


def chain(first, link, length):
    links = (op(f"f{at + 1}", X, output(link.replace("f(", f"f{at}("))) for at in range(length))
    return op("f0", X, output(first)) + "".join(links)


@pytest.mark.parametrize(
    "first, link, length",
    [
        ("x * 1.0", "f(x) * 1.0", 40),
        ("x * 1.0", "(f(x) + f(x)) / 2", 12),
        ("x" + " * 1.0" * 30, "(f(x) + f(x)) / 2", 8),
        ("x * 1.0", "sum([f(x) for i in range(100)]) / 100", 2),
    ],
)
def test_lint_refuses_what_would_be_too_large_to_build(project, first, link, length):
    assert "[too-large]" in project.generate(chain(first, link, length), status=2)


@pytest.mark.parametrize("link, length", [("f(x) * 1.0", 39), ("(f(x) + f(x)) / 2", 10)])
def test_the_largest_definitions_build_differentiate_and_export(project, link, length):
    function = getattr(project.load(chain("x * 3.0", link, length)).base, f"f{length}")
    start = time.process_time()
    graph, feeds, names = in_graph(function, {"x": np.ones(2)}, {}, "free")
    assert function(np.ones(2)).tolist() == [3, 3]
    assert graph.gradients(feeds, names, "x")["x"].tolist() == [3, 3]
    assert formulas.exported(graph, feeds, names)[0].tolist() == [3, 3]
    assert time.process_time() - start < 60


def with_dependency(formula):
    return 'dependency: "kit"\n' + op("f", X, output(formula))


@pytest.fixture
def kit(project):
    schema = op("twice", X, option("by", 2), output("x * by")) + op(
        "noisy", X, output(f"x * {DRAW}")
    )
    project.ndops("generate", project.write("kit.pbtxt", schema), "-o", "kit")
    return project.folder / "kit"


def test_a_formula_calls_a_dependency_which_the_generator_does_not_import(project, kit):
    project.generate(with_dependency("kit.base.noisy(kit.base.twice(x, by=3))"))
    assert "kit" not in sys.modules
    function = project.load().base.f
    assert_array_equal(function([1.0, 2.0], seed=4), function([1.0, 1.0], seed=4) * [1, 2])
    graph, feeds, names = in_graph(function, {"x": np.ones(2)}, {"seed": 4}, "free")
    assert graph.gradients(feeds, names, "x")["x"].shape == (2,)


@pytest.mark.parametrize(
    "formula, message",
    [
        ("kit.base.twise(x)", "kit has no op base.twise"),
        ("kit.base.twice(x, bye=1)", "has no such parameter"),
        ("other.base.twice(x)", 'write dependency: "other"'),
    ],
)
def test_a_call_of_a_dependency_is_checked(project, kit, formula, message):
    assert message in project.generate(with_dependency(formula), status=2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-20],
        lambda text: text.replace('"twice"', '"twice(); print"'),
        lambda text: text.replace(",1,", ",1e999,"),
        lambda text: text.replace('"data"', "[]"),
        lambda text: text.replace('false,""]', "false,[]]"),
        lambda text: text + "\n#    []",
        lambda text: b"\xff",
        None,
    ],
)
def test_a_missing_or_damaged_interface_is_a_located_error(project, kit, damage):
    interface = kit / "_interface.py"
    text = interface.read_text()
    interface.unlink()
    if damage:
        project.write(interface, damage(text))
    said = project.generate(with_dependency("kit.base.twice(x)"), status=2)
    assert "ops.pbtxt:1:" in said
    assert "regenerate it" in said


def test_a_missing_dependency_is_a_located_error(project):
    assert "there is no such package" in project.generate(with_dependency("x"), status=2)


STORED = ROOT / "tests/files/format_2/definitions"
AS_BEFORE = {"a / b": "divide(a, b)", "a - b": "a - cast(b, a.dtype)"}


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_stored_definition_keeps_its_values_or_is_refused(project, is_upgraded):
    schema = (STORED / "ops.pbtxt").read_text()
    for formula, upgraded in AS_BEFORE.items() if is_upgraded else ():
        schema = schema.replace(formula, upgraded)
    project.ndops("generate", project.write("ops.pbtxt", schema), "-o", "defined_ops")
    assert project.load(name="defined_ops").ops.Ratio
    stored = json.loads((STORED / "results.json").read_text())
    for name, result in stored["results"].items():
        for load, file in (ndops.Graph.load, f"{name}.fb"), (unpickled, f"{name}.pickle"):
            if is_upgraded or name == "floats":
                wanted = np.array(result["values"], result["dtype"])
                assert_array_equal(
                    load(STORED / file)["y"].eval(stored["feeds"]), wanted, strict=True
                )
            else:
                with pytest.raises(ndops.GraphError, match="would now give other values"):
                    load(STORED / file)


def unpickled(file):
    return pickle.loads(file.read_bytes())
