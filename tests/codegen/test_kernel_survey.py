"""`generate` compares the user's Python with the schema, and writes stubs."""

from pathlib import Path

import pytest

from tests.support.schemas import OUT, X, arg, op

SCALE = arg("scale", "DOUBLE", 0, "doubleValue: 1")
PLAIN = 'kernelModule: "k"\n' + op("f", X, SCALE, OUT)
RULES = 'shapeRule: "sizes" gradientFunction: "back" customSlots: true'
DERIVED = arg("rank", "INT64", 0, 'derivedBy: "rank_of" int64Value: 0')
MODE = arg("mode", "INT64", 1, 'choice: ["a", "b"] stringValue: "a"')
FULL = 'kernelModule: "k"\n' + op("f", RULES, X, SCALE, DERIVED, MODE, OUT)
KERNEL = "def f(x, scale): return x\n"

FITTING = [
    KERNEL,
    "def f(scale, *, x, spare=1): return x",
    "def f(x, **others): return x",
    "f = lambda x, scale: x",
    "def g(x, scale): return x\nf = h = g",
    "def f(x): return x\n" + KERNEL,
    "from helpers import good as f",
    "from helpers import *",
    "from not_installed import *",
    "from numpy import tanh as f",
    "try:\n    from fast import f\nexcept ImportError:\n    " + KERNEL,
    "if True:\n    " + KERNEL,
    "@supplies_context\ndef f(context, x, scale): return x",
    "f, g = make_kernels()",
    "def __getattr__(name): ...",
    "globals()['f'] = max",
    KERNEL + "def f_specs(x, spare=0): return x",
    "\ufeff" + KERNEL.replace("\n", "\r\n"),
    "# coding: latin-1\n# Größe\n".encode("latin-1") + KERNEL.encode(),
]
UNFIT = [
    ("def f(x): return x", "k.py:1:1: warning: f, the kernel of base.f, does not take scale"),
    ("def f(x, scal): return x", "requires scal, which it is never given; did you mean scale?"),
    ("def f(x, scale, *, more): return x", "requires more"),
    ("def f(x, /, scale): return x", "takes x only by position"),
    ("def f(*values): return 0", "does not take x, scale"),
    ("async " + KERNEL, "is async"),
    ("@tools.in_float32\ndef f(x): return x", "does not take scale"),
    ("from helpers import bad as f", "helpers.py:2:1: warning: f, the kernel"),
    (KERNEL + "def f_specs(input): return input", "f_specs, the shape rule of base.f, requires"),
    ("def f(x, scale)\n", "k.py:1:16: warning: Python cannot read this file"),
    ('"""\ndef f(x, scale): ...\n"""', "Kernels to write in k:"),
    ("class C:\n    " + KERNEL, "no kernel for 1: f"),
    ("f: object\ndef g():\n    " + KERNEL, "no kernel for 1: f"),
]


@pytest.fixture
def helpers(project):
    project.write("helpers.py", "def good(x, scale): return x\ndef bad(y): return y\nf = good\n")


@pytest.mark.parametrize("source", FITTING)
def test_no_false_alarm(project, helpers, source):
    project.write("k.py", source)
    assert "kernel" not in project.generate(PLAIN, "--strict")


@pytest.mark.parametrize(("source", "words"), UNFIT)
def test_generate_warns_and_strict_fails(project, helpers, source, words):
    project.write("k.py", source)
    assert words in project.generate(PLAIN)
    assert "error: " in project.generate(PLAIN, "--strict", status=1)
    assert "error: " in project.generate(PLAIN, "--strict", "--check", status=1)


def test_functions_beside_the_kernel_are_checked(project):
    project.write("k.py", "def f(x, scale, mode): return x\ndef back(grad, grad_z): return {}\n")
    output = project.generate(FULL, "--strict", status=1)
    assert "back, the gradient function of base.f, requires grad_z" in output
    for name in ("sizes", "rank_of", "f_decode"):
        assert f"def {name}(" in output and f"error: {name}, the" in output


def test_an_op_with_no_kernel_module_fails_only_a_strict_run(project):
    assert "give the op a kernelModule" in project.generate(op("f", X), "--strict", status=1)
    project.generate(op("roll", X, OUT), "--strict")


def test_generating_runs_no_code_of_the_user_or_the_runtime(project):
    project.write("k.py", "open('ran', 'w')\n")
    project.write("ops.pbtxt", FULL)
    command = "-X importtime -m ndops_codegen generate ops.pbtxt -o pkg --stubs --strict"
    done = project.python(*command.split(), check=True)
    assert "ndops_runtime" not in done.stderr and not (project.folder / "ran").exists()


@pytest.mark.parametrize("own", [b"", b"# mine", b"import numpy as np\r\n\r\nmine = 1\r\n"])
def test_stubs_are_appended_once_and_fit(project, own):
    file = project.write("k.py", own)
    assert "k.py: appended 6 stubs" in project.generate(FULL, "--stubs", "--strict")
    written = file.read_bytes()
    assert written.startswith(own) and written.count(b"import numpy") == 1
    assert written.count(b"\r\n") == (written.count(b"\n") if b"\r" in own else 0)
    assert "only a stub for 6" in project.generate(FULL, "--stubs")
    assert file.read_bytes() == written
    with pytest.raises(NotImplementedError, match="is a stub"):
        project.load().base.f([1.0])


@pytest.mark.parametrize(
    ("module", "file"),
    [
        ("k", "src/k.py"),
        (".kernels", "src/lib/gen/kernels.py"),
        ("..deep.kernels", "src/lib/deep/kernels.py"),
        ("lib.kernels", "src/lib/kernels.py"),
    ],
)
def test_a_missing_module_is_made_where_the_package_will_find_it(project, module, file):
    project.write("src/lib/__init__.py", "")
    project.write("ops.pbtxt", PLAIN.replace('"k"', f'"{module}"'))
    project.ndops("generate", "ops.pbtxt", "-o", "src/lib/gen", "--stubs", "--strict")
    assert "def f(x: np.ndarray, scale: float)" in (project.folder / file).read_text()


def test_the_package_is_current_once_its_kernel_module_is_made(project):
    defined = PLAIN.replace(OUT, arg("y", "OUTPUT_TENSOR", 0, 'definition: "x * scale"'))
    schema = PLAIN + defined.replace('kernelModule: "k"', "").replace('"f"', '"g"')
    project.generate(schema, "--stubs")
    project.generate(schema, "--check")


def test_stubs_never_go_into_anothers_module_or_one_that_does_not_parse(project):
    schema = PLAIN.replace('"k"', '"colorsys"')
    assert "outside this project" in project.generate(schema, "--stubs", status=2)
    file = project.write("k.py", "def f(")
    assert "cannot read" in project.generate(PLAIN, "--stubs")
    assert file.read_text() == "def f("


def test_a_defined_op_needs_no_kernel_but_one_that_it_has_must_fit(project):
    defined = PLAIN.replace(OUT, arg("y", "OUTPUT_TENSOR", 0, 'definition: "x * scale"'))
    project.generate(defined, "--strict", "--stubs")
    assert not (project.folder / "k.py").exists()
    project.write("k.py", "def f(x): return x")
    assert "does not take scale" in project.generate(defined, "--strict", status=1)


def test_an_op_that_cannot_join_a_graph_is_told_of(project):
    project.write("k.py", KERNEL)
    assert "no place in graphs, for 1: f" in project.generate(PLAIN, "--strict")
    project.write("k.py", KERNEL + "def f_specs(x): return x")
    assert "shape rule" not in project.generate(PLAIN)


def test_the_disk_is_searched_no_more_for_many_ops_than_for_one(project, monkeypatch):
    def searches(count):
        looked_at, is_file = [], Path.is_file
        ops = "".join(op(f"f{number}", X, OUT) for number in range(count))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "is_file", lambda path: looked_at.append(path) or is_file(path))
            project.generate(f'kernelModule: "k{count}"\n{ops}', "--stubs")
        return sum(f"k{count}" in path.name for path in looked_at)

    assert 0 < searches(20) == searches(1)
