"""`ndops test`."""

import pytest

from tests.support.schemas import OUT, ROLL, X, arg, op

EXAMPLE = 'example: [">>> twice([[1.0, 0.0]])", "array([[2., 0.]])"]'
DIFFERENTIABLE = arg("x", "INPUT_TENSOR", 0, 'gradient: "2 * grad"')
TWICE = op("twice", EXAMPLE, 'shapeRule: "same"', DIFFERENTIABLE, OUT)
KERNEL = "def twice(x): return 2 * x\n"
SETTINGS = '[tool.ndops]\nschema = "ops.pbtxt"\noutput = "src/lib/gen"\n'


def outcome(project, schema=TWICE, kernels=KERNEL, *options, status=0, settings=""):
    project.write("pyproject.toml", SETTINGS + settings)
    project.write("src/lib/__init__.py", "")
    project.write("src/lib/kernels.py", kernels)
    project.write("ops.pbtxt", schema.replace('"twice"', '"twice" kernelModule: "..kernels"'))
    project.ndops("generate")
    project.forget()
    return project.ndops("test", *options, status=status)


def test_a_sound_library_passes_from_any_of_its_folders(project, monkeypatch):
    output = outcome(project, TWICE + ROLL, KERNEL, "--strict")
    assert "2 ops passed, 0 failed" in output
    monkeypatch.chdir("src/lib")
    assert "2 ops passed" in project.ndops("test")
    assert "1 op passed" in project.ndops("test", "gen", "--op", "tw*")
    assert "did you mean twice" in project.ndops("test", "--op", "twise", status=2)


@pytest.mark.parametrize(
    ("schema", "kernels", "words"),
    [
        (TWICE, "def twice(x): return 3 * x", "array([[3., 0.]])"),
        (TWICE, "def twice(x):\n    return 2 * y", "kernels.py:2)"),
        (TWICE.replace(">>> ", ">>>"), KERNEL, "no doctest"),
        (TWICE.replace(EXAMPLE, ""), "def twice(x): raise NotImplementedError", "NotImplemented"),
        (TWICE, "", "twice has no kernel"),
        (TWICE, "import absent", "No module named 'absent'"),
        (TWICE, "def twice(x):\n    x *= 2\n    return x", "writes to its input x"),
        (TWICE.replace("2 * grad", "grad"), KERNEL, "[gradient]"),
        (TWICE.replace('"same"', '"reduce"'), KERNEL, "expected shape ()"),
        (TWICE.replace(EXAMPLE, ""), "def twice(x): return 3 * x", "[gradient]"),
        (op("twice", X, arg("text", "STRING"), OUT), KERNEL, "no example, so nothing checks it"),
    ],
)
def test_a_fault_is_named(project, schema, kernels, words):
    output = outcome(project, schema, kernels, status=1)
    assert "FAILED base.twice" in output and words in output and "0 ops passed, 1 failed" in output


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (TWICE.replace(EXAMPLE, ""), "it has no example"),
        (TWICE.replace(EXAMPLE, 'example: [">>> 1", "1"]'), "its example never calls it"),
        (TWICE.replace('shapeRule: "same"', ""), "it has no shape rule"),
        (TWICE.replace(DIFFERENTIABLE, X), "it has no gradient for x"),
    ],
)
def test_what_cannot_be_checked_is_told_and_fails_a_strict_run(project, schema, words):
    assert f"warning: base.twice: {words}" in outcome(project, schema)
    assert words in project.ndops("test", "--strict", status=1)


def test_an_op_with_no_example_is_given_plain_options_and_values_in_its_domain(project):
    slope = arg("x", "INPUT_TENSOR", 0, 'gradient: "grad * a * n / x"')
    schema = op("twice", 'shapeRule: "same"', slope, arg("a", "DOUBLE"), arg("n", "INT64"), OUT)
    kernel = "import numpy as np\ndef twice(x, a, n): return a * n * np.log(x)"
    assert "only on guesses such as Twice(x=float64[4, 4], n=" in outcome(project, schema, kernel)
    assert "[gradient]" in outcome(project, schema.replace("a * ", ""), kernel, status=1)


def test_large_values_in_an_example_raise_no_false_alarm(project):
    example = 'example: [">>> twice([1e8, 1.0]).shape", "(2,)"]'
    outcome(project, TWICE.replace(EXAMPLE, example))


def test_a_check_can_be_skipped_for_one_op(project):
    straight_through = TWICE.replace("2 * grad", "grad")
    outcome(project, straight_through, settings='skip = { twice = ["gradient"] }')
    output = outcome(project, settings='skip = { twice = ["gradients"] }', status=2)
    assert "no check gradients" in output


def test_a_stale_or_absent_package_is_not_tested(project):
    outcome(project)
    project.write("ops.pbtxt", TWICE + ROLL)
    assert "out of date" in project.ndops("test", status=1)
    assert "no generated package" in project.ndops("test", "src", status=2)


def test_a_patched_kernel_is_held_to_the_catalogues_gradient(project):
    example = 'example: [">>> tanh([0.0, 0.5]).shape", "(2,)"]'
    schema = op("tanh", X, OUT) + f'patch {{ name: "tanh" kernelModule: "..kernels" {example} }}'
    outcome(project, schema, "import numpy as np\ndef tanh(x): return np.tanh(x)")
    assert "[gradient]" in outcome(project, schema, "def tanh(x): return 3 * x", status=1)
