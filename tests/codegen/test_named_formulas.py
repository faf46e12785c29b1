"""The `formula` blocks that the ops of a schema call."""

import black
import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops

SCHEMA = """
formula { name: "root" inputs: "x, p" doc: "The p-th root." require: "p == 1" outputs: "x" }
formula { name: "root" require: "p == 2" let: "plain = sqrt(x)" outputs: "plain" }
formula { name: "root" require: "p > 0" outputs: "x ** (1 / p)" }
formula { name: "shifted" inputs: "x, bias" require: "bias is None" outputs: "x" }
formula { name: "shifted" outputs: "x + bias" }
formula { name: "halves" inputs: "x, n" outputs: "(x[: half(n)], x[half(n) :])" }
formula { name: "half" inputs: "n" outputs: "n // 2" }
formula { name: "noisy" inputs: "x" outputs: "x + noise(x)" }
opList {
  name: "rooted"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS }
  argDescriptor { name: "bias" argType: INPUT_TENSOR argOptional: true }
  argDescriptor { name: "p" argType: INT64 int64Value: 2 }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR definition: "shifted(root(x, p=p), bias)" }
}
opList {
  name: "folded"
  require: "half(n) * 2 == n"
  let: "low, high = halves(x, n); m = half(n)"
  argDescriptor { name: "x" argType: INPUT_TENSOR shape: "n"
                  gradient: "concat([grad * high, grad * low], axis=0)" }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR shape: "m" definition: "low * high" }
}
opList {
  name: "jitter"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR definition: "noisy(x) / root(x.size, 2)" }
}
opList {
  name: "noise"
  argDescriptor { name: "x" argType: INPUT_TENSOR dtypes: FLOATS }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR
                  definition: "random.normal(x.shape, dtype=x.dtype)" }
}
"""


@pytest.fixture(scope="module")
def kit(library):
    return library(SCHEMA, "named_kit").base


def test_a_call_takes_the_first_block_whose_conditions_hold(kit):
    assert_allclose([kit.rooted(64.0, p=p) for p in (1, 2, 3)], [64, 8, 4])
    assert kit.rooted(64.0, 1) == 9
    with pytest.raises(ndops.OpError, match="rooted: it requires p == 1, or p == 2, or p > 0"):
        kit.rooted(64.0, p=0)


def test_the_dtypes_are_those_of_the_text_in_its_place(kit):
    x = np.ones(4, np.float32)
    assert kit.rooted(x, np.arange(4)).dtype == kit.jitter(x).dtype == np.float32


def test_shapes_conditions_and_gradients_may_call_one(kit):
    graph = ndops.Graph()
    y = kit.folded(graph.placeholder("x", (None,), "float64"))
    assert_allclose(graph.gradients({"x": [1, 2, 3, 4]}, y.sum(), ["x"])["x"], [3, 4, 1, 2])
    assert kit.folded(graph.placeholder("z", (6,))).shape == (3,)
    with pytest.raises(ndops.OpError, match="it requires half"):
        kit.folded([1.0, 2.0, 3.0])


def test_an_op_that_draws_through_one_is_random(kit):
    first, again, other = (kit.jitter(np.zeros(4), seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).all()


def test_the_docs_explain_it_and_black_leaves_the_code_alone(kit):
    assert "`root(x, p)`: The p-th root." in kit.rooted.__doc__
    source = kit.__loader__.get_source(kit.__name__)
    assert source == black.format_str(source, mode=black.Mode())
    assert source.count("def _half_formula") == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("root(x, p=p)", "root(x, 1, 2)", "root takes x, p: too many"),
        ("root(x, p=p)", "root(p=2)", "missing a required argument: 'x'"),
        ("root(x, p=p)", "root(*[x], p)", "is not allowed"),
        ("root(x, p=p)", "root(x, p=1, p=2)", "root is given p twice"),
        ("shifted(root", "shiftet(root", "did you mean shifted"),
        ('outputs: "n // 2"', "", "in half, a block has no outputs"),
        (' require: "p == 1"', "", "has no require"),
        ('require: "p > 0"', 'inputs: "x"', "only the first block"),
        ('"x, bias"', '"x, bias, x"', "distinct names"),
        ("x + bias", "x + offset", "ops.pbtxt:6:"),
        ("x + bias", "x + offset", "in shifted, offset is no argument"),
        ("p == 2", "x > 2", "rests on a tensor's elements"),
        ("n // 2", "halves(n, n)", "halves calls half calls halves"),
        ("x + noise(x)", "jitter(x)", "its definition goes in a circle"),
        ("shifted", "noise", "an op or a built-in function has that name"),
        ('name: "half"', 'name: "a half"', "must be an identifier"),
    ],
)
def test_a_mistake_is_reported(project, old, new, message):
    assert message in project.generate(SCHEMA.replace(old, new), status=2)


def test_one_that_nothing_calls_is_only_a_warning(project):
    patch = """patch { name: "jitter"
                       argDescriptor { name: "y" argType: OUTPUT_TENSOR definition: "x" } }"""
    assert "1 unused-formula" in project.generate(SCHEMA + patch)
    assert "noisy: no op calls it" in project.ndops("lint", "ops.pbtxt")


def test_the_blocks_of_one_name_stand_in_one_file(project):
    block = 'formula { name: "shifted" outputs: "x + bias" }'
    project.write("a.pbtxt", SCHEMA.replace(block, ""))
    project.write("b.pbtxt", block)
    for files in (("a.pbtxt", "b.pbtxt"), ("b.pbtxt", "a.pbtxt")):
        assert "its blocks must stand in one file" in project.ndops("lint", *files, status=1)


def test_formulas_that_double_at_each_level_are_refused_quickly(project):
    levels = "".join(
        f'formula {{ name: "f{at}" inputs: "x" outputs: "f{at + 1}(x) + f{at + 1}(x)" }}'
        for at in range(18)
    )
    last = 'formula { name: "f18" inputs: "x" outputs: "x" }'
    schema = SCHEMA.replace("x + bias", "f0(x) + bias") + levels + last
    assert "more than 20000 parts" in project.generate(schema, status=2)


def test_a_formula_that_only_an_excluded_op_calls_is_no_mistake(project):
    project.generate(SCHEMA, "--exclude", "jitter")
