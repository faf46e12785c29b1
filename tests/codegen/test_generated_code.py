"""The generated code: its names, its types, and its bytes."""

import doctest
import inspect
import os
import random
import re
import tomllib
import typing

import black
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ndops
from ndops_codegen.rendering.support_files import RUNTIME_VERSION
from ndops_runtime.api import VERSION
from tests.support.schemas import (
    ACME,
    ACME_KERNELS,
    OUT,
    ROLL,
    ROOT,
    X,
    arg,
    op,
    quoted,
    scraped,
)

ODD_NAMES = "and lambda abs range int list Pow pow _geluderivative 2fast"
AWKWARD = "".join(
    [
        *(
            op(name, X, OUT)
            for name in [
                "and",
                "lambda",
                "abs",
                "range",
                "int",
                "list",
                "Pow",
                "pow",
                "_geluderivative",
                "2fast",
            ]
        ),
        scraped("odd", inputs="*input input from", i="(block.numI() self kH from", t="lambda"),
        op("pair", X, arg("count", "OUTPUT_TENSOR"), arg("gradI", "OUTPUT_TENSOR", 1)),
    ]
)


def assert_black_agrees(files):
    for name, content in files.items():
        if name.endswith(".py"):
            assert black.format_str(content.decode(), mode=black.Mode()) == content.decode(), name


def test_a_users_schema_generates_and_runs_with_its_kernel(project):
    project.write("acme_kernels.py", ACME_KERNELS)
    acme = project.load(ACME)
    x = np.float32([0.5, -2])
    np.testing.assert_array_equal(acme.act.scaled_tanh(x), 1.5 * np.tanh(x), strict=True)
    made = (
        acme.DynamicCustomOp.builder("scaled_tanh")
        .add_inputs(x)
        .add_floating_point_arguments(3)
        .build()
    )
    assert (type(made), made.output_specs()) == (acme.ops.ScaledTanh, (((2,), np.float32),))
    np.testing.assert_array_equal(ndops.execute(made)[0], 3 * np.tanh(x))
    assert doctest.testmod(acme.act) == (0, 1)


def test_a_package_can_be_nested_and_have_relative_kernels(project):
    project.write("outer/__init__.py", "")
    project.write("outer/kernels.py", ACME_KERNELS)
    project.generate(ACME.replace('"acme_kernels"', '"..kernels"'))
    (project.folder / "pkg").rename(project.folder / "outer/renamed")
    package = project.load(name="outer.renamed")
    assert package.act.scaled_tanh(100.0) == ndops.execute(package.ops.ScaledTanh(100.0))[0] == 1.5


@pytest.mark.parametrize("kernels", [None, "def other(x):\n    return -x\n"])
def test_an_unwritten_kernel_fails_alone_and_says_what_to_write(project, kernels):
    signature = "def scaled_tanh(x: np.ndarray, scale: float) -> np.ndarray: ..."
    if kernels:
        project.write("acme_kernels.py", kernels)
    assert signature in project.generate(ACME + op("other", X, OUT))
    package = project.load()
    with pytest.raises(ndops.MissingKernelError) as caught:
        package.act.scaled_tanh([1.0])
    assert signature in str(caught.value)
    if kernels:
        assert package.act.other(2) == -2


def test_an_op_with_no_kernel_module_still_has_its_class_and_function(project):
    package = project.load(op("mystery", X, OUT))
    assert package.ops.Mystery([1]).inputs[0].tolist() == [1]
    with pytest.raises(ndops.MissingKernelError, match=r"def mystery\(x: np.ndarray\)"):
        package.base.mystery([1])


def test_awkward_names(project):
    package = project.load('kernelModule: "absent"\n' + AWKWARD)
    names = {
        name: (package.op_class(name).function_name, package.op_class(name).__name__)
        for name in package.op_names()
    }
    assert names == {
        "2fast": ("op_2fast", "Op2fast"),
        "Pow": ("pow_2", "Pow"),
        "_geluderivative": ("geluderivative", "Geluderivative"),
        "abs": ("abs", "Abs"),
        "and": ("and_", "And"),
        "int": ("int", "Int"),
        "lambda": ("lambda_", "Lambda"),
        "list": ("list", "List"),
        "odd": ("odd", "Odd"),
        "pair": ("pair", "Pair"),
        "pow": ("pow", "Pow_2"),
        "range": ("range", "Range"),
    }
    parameters = list(inspect.signature(package.base.odd).parameters)
    assert parameters == ["input_2", "input", "from_", "block_num_i", "self_", "k_h", "lambda_"]
    assert package.base.Pair._fields == ("count_", "grad_i")


def test_the_same_bytes_whatever_the_hash_seed_or_locale(project):
    project.write("ops.pbtxt", AWKWARD + ROLL + op("doc", 'doc: "Größe"', X))
    for name, seed, locale in [("a", "1", "C"), ("b", "2", "C.UTF-8")]:
        environment = os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": locale, "PYTHONUTF8": "0"}
        project.python("-m", "ndops_codegen", "generate", "ops.pbtxt", "-o", name, env=environment)
    assert project.snapshot("a") == project.snapshot("b")
    assert "Größe".encode() in project.snapshot("a")["base.py"]


def test_the_committed_catalogue_is_current_and_unchanged_by_black(project, monkeypatch):
    monkeypatch.chdir(ROOT)
    project.ndops("generate", "--check")
    assert_black_agrees(project.snapshot(ROOT / "generated/ndops"))


TYPE_NAMES = "Tensor T Array Sequence Literal Variable Gradients INF"
NAMED_LIKE_TYPES = 'namespace: "clash"\n' + "".join(
    op(
        name,
        arg("x", "INPUT_TENSOR", 0, 'gradient: "grad"'),
        arg("mode", "STRING", 0, 'choice: ["Array", "b"] stringValue: "b"'),
        arg("axes", "INT64", 0, "isArray: true argOptional: true"),
        arg("top", "DOUBLE", 0, "doubleValue: inf"),
        arg("list", "OUTPUT_TENSOR"),
        arg("rest", "OUTPUT_TENSOR", 1, "isArray: true"),
    )
    for name in [*TYPE_NAMES.split(), "int", "builtins"]
)


def test_ops_and_results_may_be_named_like_the_types_in_signatures(project):
    package = project.load(NAMED_LIKE_TYPES)
    assert_black_agrees(project.snapshot())
    tensor = typing.get_type_hints(ndops.math.tanh)["x"]
    for name in TYPE_NAMES.split():
        cls = getattr(package.ops, name)
        function = getattr(package.clash, cls.function_name)
        assert getattr(package.clash, name)._fields == ("list", "rest")
        for declared in (function, cls.__init__):
            hints = typing.get_type_hints(declared)
            assert (hints["x"], hints["mode"]) == (tensor, typing.Literal["Array", "b"])
            assert int in typing.get_args(hints["axes"])
            assert inspect.signature(declared).parameters["top"].default == np.inf
    wanted = r"def array\(x: np.ndarray, .* mode: Literal\['Array', 'b'\]"
    with pytest.raises(ndops.MissingKernelError, match=wanted):
        package.clash.array([1.0])


def runtime_layers_named_in(folder):
    text = "".join(file.read_text("utf-8") for file in folder.rglob("*.py"))
    return set(re.findall(r"\bndops_runtime(?:\.| import )(\w+)", text))


def test_a_users_package_uses_the_runtime_only_through_api(project):
    project.ndops("generate", ROOT / "examples/signals/schema", "-o", "pkg")
    assert runtime_layers_named_in(project.folder / "pkg") == {"api"}


def test_the_catalogue_also_uses_its_kernels_and_the_functions_of_its_mappings():
    assert runtime_layers_named_in(ROOT / "generated/ndops") == {"api", "formats", "kernels"}


def test_signatures_show_no_private_name():
    assert str(inspect.signature(ndops.math.tanh)) == "(x: 'Tensor[T]') -> 'T'"
    for name in ndops.op_names():
        cls = ndops.op_class(name)
        function = getattr(getattr(ndops, cls.namespace), cls.function_name)
        methods = [vars(cls)[one] for one in ("__init__", "compute", "do_diff") if one in vars(cls)]
        for declared in (function, *methods):
            assert not re.search(r"\b_\w+\.", str(inspect.signature(declared))), name
            typing.get_type_hints(declared)


def test_no_parameter_or_result_is_plain_any():
    for name in ndops.op_names():
        cls = ndops.op_class(name)
        function = getattr(getattr(ndops, cls.namespace), cls.function_name)
        hints = typing.get_type_hints(function)
        assert hints.keys() == {*inspect.signature(function).parameters, "return"}
        assert typing.Any not in hints.values()


@pytest.mark.parametrize(("written", "named"), [(b"2", "0.1"), (b'"0.9"', "0.9")])
def test_a_package_of_another_version_says_how_to_regenerate_it(project, written, named):
    project.generate(ROLL)
    text = project.snapshot()["__init__.py"].replace(f'"{VERSION}"'.encode(), written)
    project.write("pkg/__init__.py", text)
    wanted = rf"by ndops {named}, but ndops {VERSION} is .*`ndops generate SCHEMA -o .*pkg`"
    with pytest.raises(ImportError, match=wanted):
        project.load()


def test_packages_are_generated_for_the_projects_minor_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert version.rpartition(".")[0] == VERSION == RUNTIME_VERSION


TYPED_CALLS = """
from typing import assert_type

import numpy as np
from numpy.typing import NDArray
from typing import Any

import ndops
import pkg.base
import pkg.math
from ndops import Variable, base, cnn, math, nn, ops


def calls(x: NDArray[np.float32], v: Variable) -> None:
    assert_type(base.roll(x, shift=2), NDArray[Any])
    assert_type(math.add([1.0], 2), NDArray[Any])
    assert_type(math.add(x, v), Variable)
    assert_type(base.roll(x, v), Variable)
    assert_type(base.concat([v, v]), Variable)
    assert_type(base.concat((x, v)), Variable)
    assert_type(base.split(v, 2), list[Variable])
    assert_type(nn.top_k(x, k=3).indices, NDArray[Any])
    assert_type(nn.top_k(v, k=3).values, Variable)
    assert_type(cnn.conv2d(x, x, **cnn.Conv2DConfig(stride=2, data_format="NHWC")), NDArray[Any])
    assert_type(pkg.math.add(x, v, in_place=False, data_type="float32"), Variable)
    assert_type(pkg.base.defined(v).low, Variable)
    assert_type(pkg.extra(), int)
    pkg.math.add(x)  # rejected
    pkg.math.add(x, x, in_place=True)  # rejected
    pkg.math.add(x, x, unread=1)  # rejected
    pkg.base.new(x)  # rejected
    pkg.ops.New(x)  # rejected
    base.roll(x)  # rejected
    base.roll(x, shift="two")  # rejected
    base.roll(x, shift=1.5)  # rejected
    base.roll(x, 1, axes=0)  # rejected
    base.roll(None, 1)  # rejected
    nn.softmax(x, -1)  # rejected
    nn.softmax(x, axis=v)  # rejected
    nn.pad(x, x, mode="wrap")  # rejected
    nn.top_k(x).largest  # rejected
    math.reduce_sum(x, keepdims="yes")  # rejected
    math.add(x, v).tolist()  # rejected
    cnn.Conv2DConfig(data_format="CHWN")  # rejected
    ops.Roll(x, shift="two")  # rejected
    ops.NoSuchOp  # rejected
    ndops.no_such_namespace  # rejected
"""


def test_mypy_accepts_generated_code_and_rejects_wrong_calls(project):
    renamed = op("new", 'formerName: "nn.old" deprecated: "No."', X, OUT)
    linked = scraped("add", inputs="input y", i="unread", b="inPlace", d="dataType")
    defined = op(
        "defined",
        X,
        arg("low", "OUTPUT_TENSOR", 0, 'definition: "new(x) - 1" formerName: "least"'),
        arg("high", "OUTPUT_TENSOR", 1, 'definition: "low + 2"'),
    )
    project.write("pyproject.toml", '[tool.ndops]\noutput = "pkg"\nextras = "._extras"\n')
    project.write("pkg/_extras.py", "def extra() -> int:\n    return 1\n")
    project.generate(AWKWARD + ROLL + renamed + linked + defined + op("bare") + op("sink", X))
    project.write("pyproject.toml", '[tool.mypy]\nenable_error_code = "deprecated"\n')
    project.write("acme.pbtxt", ACME)
    project.write("acme_kernels.py", ACME_KERNELS.replace("scale: float", "scale: str"))
    project.ndops("generate", "acme.pbtxt", "-o", "acme")
    project.write("clash.pbtxt", NAMED_LIKE_TYPES)
    project.ndops("generate", "clash.pbtxt", "-o", "clash")
    project.write("calls.py", TYPED_CALLS)
    report = project.python("-m", "mypy", "--strict", "calls.py", "pkg", "acme", "clash").stdout
    errors = [line.split(":")[:2] for line in report.splitlines() if ": error:" in line]
    rejected = {at for at, line in enumerate(TYPED_CALLS.split("\n"), 1) if "# rejected" in line}
    assert {int(line) for file, line in errors if file == "calls.py"} == rejected, report
    # The kernel that disagrees with its schema is caught, and nothing else is.
    files = {file.replace("\\", "/") for file, _ in errors} - {"acme_kernels.py"}
    assert files == {"calls.py", "acme/ops/_act.py"}, report


HOSTILE = st.lists(
    st.sampled_from(
        [
            *(
                '"',
                '"""',
                "'",
                "\\",
                "\n",
                "\n\n  ",
                "\r",
                "\t",
                "\0",
                "\x0c",
                " ",
                "\u2028",
                "\u00a0",
            ),
            *(
                "{{ x }}",
                "# fmt: off",
                ">>> 1/0",
                "```",
                "\n```\n",
                "\n- ",
                "$$",
                "<b>",
                "../",
                "é",
                "名",
                "_",
                "9",
                "x" * 90,
            ),
            *("a", "A", "class", "int", "self", "ops", "None", "grad", "more_inputs", "rt", "con"),
        ]
    ),
    min_size=1,
    max_size=3,
).map(lambda parts: "".join(parts)[:150])
KINDS = ["INPUT_TENSOR", "OUTPUT_TENSOR", "INT64", "DOUBLE", "BOOL", "DATA_TYPE", "STRING"]


@st.composite
def hostile_ops(draw):
    ops = []
    for name in draw(
        st.sets(HOSTILE | st.sampled_from(["roll", "concat", "top_k"]), min_size=1, max_size=4)
    ):
        parts = [
            f"{field}: {quoted(draw(HOSTILE))}\n"
            for field in draw(
                st.sets(
                    st.sampled_from(["doc", "namespace", "deprecated", "onnxName", "noGradient"])
                )
            )
        ]
        parts += ['kernelModule: "absent"\n'] * draw(st.booleans())
        kinds = draw(st.lists(st.sampled_from(KINDS), max_size=6))
        for at, kind in enumerate(kinds):
            more = f"doc: {quoted(draw(HOSTILE))}"
            if draw(st.booleans()):
                defaults = {
                    "STRING": f"stringValue: {quoted(draw(HOSTILE))}",
                    "DOUBLE": "doubleValue: 1e30",
                    "INT64": f"choice: {quoted(draw(HOSTILE))}",
                }
                more += " " + defaults.get(kind, "argOptional: true")
            parts.append(arg(draw(HOSTILE), kind, kinds[:at].count(kind), more))
        ops.append((name, parts))
    return sorted(ops)


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(hostile_ops())
def test_any_names_and_docs_give_sound_code(project, ops):
    project.generate("".join(op(name, *parts) for name, parts in ops), "--docs", "docs")
    files = project.snapshot()
    assert_black_agrees(files)
    assert len({name.lower() for name in files}) == len(files)
    assert {path.name for path in project.folder.iterdir()} <= {
        "ops.pbtxt",
        "pkg",
        "docs",
        ".hypothesis",
    }

    package = project.load()
    assert package.op_names() == [name for name, _ in ops]
    for name, _ in ops:
        cls = package.op_class(name)
        function = getattr(getattr(package, cls.namespace), cls.function_name)
        assert (cls.op_name, getattr(package.ops, cls.__name__)) == (name, cls)
        assert cls.descriptor.links_to or not doctest.DocTestParser().get_examples(function.__doc__)

    shuffle = random.Random(0).sample
    shuffled = "".join(op(name, *shuffle(parts, len(parts))) for name, parts in reversed(ops))
    assert "up to date" in project.generate(shuffled, "--docs", "docs", "--check")
