"""Schemas that are pleasant to write, and packages that are their user's own."""

import numpy as np
import pytest

import ndops
from tests.support.schemas import OUT, ROLL, X, arg, op

SHOWS = "seen = []\ndef f(x, **options):\n    seen.append(options)\n    return x\n"


def plain(name, kind, more=""):
    return f'argDescriptor {{ name: "{name}" argType: {kind} {more} }}\n'


def with_options(project, *arguments):
    """The package of one op, and a list of the options that its kernel has received."""
    project.write("kernels.py", SHOWS)
    package = project.load(op("f", 'kernelModule: "kernels" shapeRule: "same"', X, *arguments, OUT))
    package.ops.F.descriptor.kernels.f  # noqa: B018
    return package, package.ops.F.descriptor.kernels.seen


def test_slots_count_up_where_none_is_stated(project):
    package, _ = with_options(
        project,
        plain("size", "INT64", "width: 2"),
        plain("rate", "DOUBLE", "doubleValue: 0 fallbackSlot { argType: INT64 argIndex: 2 }"),
        plain("flag", "BOOL", "convertBoolToInt: true"),
        plain("gain", "DOUBLE"),
    )
    call = package.ops.F([1], size=(4, 5), flag=True, rate=0.5, gain=2)
    assert (call.i_args, call.t_args) == ((4, 5, 0, 1), (0.5, 2.0))


def test_one_stated_index_leaves_the_others_at_zero(project):
    package, _ = with_options(project, arg("b", "INT64", 1), plain("a", "INT64"))
    assert package.ops.F([1], a=7, b=8).i_args == (7, 8)


def test_list_defaults(project):
    package, seen = with_options(
        project,
        plain("window", "INT64", "width: 2 int64Values: [3, 5]"),
        plain("axes", "INT64", "isArray: true int64Values: []"),
        plain("weights", "DOUBLE", "isArray: true doubleValues: [1, 0.5]"),
    )
    package.base.f([1])
    builder = package.DynamicCustomOp.builder("f").add_inputs([1]).add_integer_arguments(9)
    package.execute(builder.build())
    usual = {"window": (3, 5), "axes": (), "weights": (1.0, 0.5)}
    assert seen == [usual, usual | {"window": (9, 5)}]
    wrong = op("f", plain("window", "INT64", "width: 2 int64Values: [3]"))
    assert "takes 2 values, not 1" in project.generate(wrong, status=2)
    wrong = op("f", plain("one", "INT64", "int64Values: [3]"))
    assert "not int64Values" in project.generate(wrong, status=2)


def test_choices_on_a_string(project):
    mode = plain("mode", "STRING", 'choice: ["fast", "exact"] stringValue: "fast"')
    package, seen = with_options(project, mode)
    assert package.ops.F([1], mode="exact").s_args == ("exact",)
    builder = package.DynamicCustomOp.builder("f").add_inputs([1]).add_string_arguments("exact")
    package.execute(builder.build())
    assert seen == [{"mode": "exact"}]
    with pytest.raises(ndops.OpError, match="one of 'fast', 'exact'"):
        package.base.f([1], mode="slow")


def test_a_complex_output_passes_through_a_graph_and_a_file(project):
    project.write("kernels.py", "def turn(x):\n    return x * 1j\n")
    output = arg("y", "OUTPUT_TENSOR", 0, 'like: "x" dataTypeValue: COMPLEX128')
    package = project.load(op("turn", 'kernelModule: "kernels"', X, output))
    graph = ndops.Graph()
    turned = package.base.turn(graph.placeholder("x", (1,), np.float64))
    assert package.base.turn(turned).rename("y").dtype == np.complex128
    graph.save("m.fb", java="ignore")
    assert ndops.Graph.load("m.fb").run({"x": [2.0]}, "y")["y"].tolist() == [-2]


def test_an_outputs_former_name_still_works(project):
    outputs = [
        arg("low", "OUTPUT_TENSOR", 0, 'formerName: "least" definition: "x - 1"'),
        arg("high", "OUTPUT_TENSOR", 1, 'definition: "x + 1"'),
    ]
    x = arg("x", "INPUT_TENSOR", 0, 'gradient: "grad_least + grad_high"')
    result = project.load(op("span", x, *outputs)).base.span(5)
    with pytest.warns(DeprecationWarning, match="Span.least is now called low"):
        assert result.least == 4
    clash = op("span", X, *outputs).replace("least", "high")
    assert "the former name high is in use" in project.generate(clash, status=2)


@pytest.mark.parametrize("module", [".kernels", ".kernels.fast", ".ops"])
def test_a_generated_module_cannot_hide_the_kernels(project, module):
    schema = f'namespace: "kernels" kernelModule: "{module}"' + op("f", X, OUT)
    assert "would hide" in project.generate(schema, status=2)


def test_a_package_has_its_own_doc_header_version_and_names(project):
    project.write("ops.pbtxt", op("f", X, arg("y", "OUTPUT_TENSOR", 0, 'definition: "x + 1"')))
    project.write(
        "pkg/_extras.py", "from .base import f as _f\n\ndef twice(x):\n    return _f(_f(x))\n"
    )
    project.write(
        "pyproject.toml",
        '[tool.ndops]\nschema = "ops.pbtxt"\noutput = "pkg"\ndoc = "Our ops."\n'
        'header = "Copyright us.\\n\\nAll ours."\nversion = "1.2"\nextras = "._extras"\n',
    )
    project.ndops("generate")
    package = project.load()
    assert (package.__doc__[:8], package.__version__, package.twice(1)) == ("Our ops.", "1.2", 3)
    assert "twice" in dir(package)
    for name, content in project.snapshot().items():
        assert b"ND4J" not in content, name
        if name not in ("py.typed", "_extras.py"):
            assert content.split(b"\n")[2:5] == [b"# Copyright us.", b"#", b"# All ours."]


def saved_by(project, name, top, factor):
    """Generate a package with an op `gain`, and save a graph of it under the package's name."""
    module = top.split('"')[1].replace(".", f"{name}/")
    project.write(f"{module}.py", f"def gain(x):\n    return x * {factor}\n")
    project.write("ops.pbtxt", top + op("gain", 'shapeRule: "same"', X, OUT))
    project.ndops("generate", "ops.pbtxt", "-o", name)
    graph = ndops.Graph()
    project.load(name=name).base.gain(graph.constant("c", 1)).rename("y")
    graph.save(f"{name}.fb", java="ignore")


def run_saved(project, name, *imported):
    project.forget()
    for package in imported:
        __import__(package)
    return ndops.Graph.load(f"{name}.fb").run({}, "y")["y"]


@pytest.mark.parametrize(
    "top", ['kernelModule: "NAME_kernels"', 'kernelModule: ".k" library: "NAME"']
)
def test_a_file_never_runs_another_librarys_op(project, top):
    saved_by(project, "first", top.replace("NAME", "first"), 2)
    saved_by(project, "second", top.replace("NAME", "second"), 100)
    assert run_saved(project, "first", "second", "first") == 2
    with pytest.raises(ndops.UnknownOpError):
        run_saved(project, "first", "second")


def test_a_renamed_package_runs_its_files_and_warns_if_it_could_be_another(project):
    saved_by(project, "first", 'kernelModule: "shared_kernels"', 2)
    saved_by(project, "renamed", 'kernelModule: "shared_kernels"', 2)
    assert run_saved(project, "first", "renamed") == 2
    saved_by(project, "one", 'kernelModule: ".k"', 3)
    saved_by(project, "two", 'kernelModule: ".k"', 4)
    assert run_saved(project, "one", "two", "one") == 3
    with pytest.warns(UserWarning, match="saved from the package one"):
        run_saved(project, "one", "two")


def test_a_file_outlives_the_naming_of_its_library(project):
    saved_by(project, "first", 'kernelModule: "first_kernels"', 2)
    (project.folder / "first.fb").rename("old.fb")
    saved_by(project, "first", 'kernelModule: "first_kernels" library: "com.acme"', 2)
    assert project.load(name="first").ops.Gain.custom_id == "com.acme:base.gain"
    assert run_saved(project, "old", "first") == 2
    assert "library must be" in project.generate('library: "a b"' + ROLL, status=2)


def test_a_list_in_a_single_default_is_told_its_field(project):
    axes = arg("axes", "INT64", 0, "isArray: true int64Value: [0, 1]")
    assert "a list goes in int64Values" in project.generate(op("f", X, axes, OUT), status=2)
