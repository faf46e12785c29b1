"""`ndops diff`, and the remedies that it offers."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support.schemas import ACME, ACME_KERNELS, OUT, X, arg, op

N = arg("n", "INT64", 0, "int64Value: 1")
OLD = op("one", X, OUT, N)


def diff(project, old, new, status):
    project.write("old.pbtxt", old)
    project.write("new.pbtxt", new)
    return project.ndops("diff", "old.pbtxt", "new.pbtxt", status=status)


BREAKING = {
    "base.one: op removed": op("two", X),
    "renamed to two": op("two", X, OUT, N),
    "function is now nn.one": op("one", 'namespace: "nn"', X, OUT, N),
    "parameter n removed": op("one", X, OUT),
    "parameter n renamed to m": op("one", X, OUT, N.replace('"n"', '"m"')),
    "type changed from int to bool": op(
        "one", X, OUT, arg("n", "INT64", 0, "valueType: BOOLEAN boolValue: true")
    ),
    "slot changed from iArg 0 to iArg 1": op("one", X, OUT, arg("n", "INT64", 1, "int64Value: 1")),
    "n: now required": op("one", X, OUT, arg("n", "INT64")),
    "new required parameter t": op("one", X, OUT, N, arg("t", "DOUBLE")),
    "result changed": op("one", X, OUT, N, arg("z", "OUTPUT_TENSOR", 1)),
    "dtypes changed from any to floats": op(
        "one", arg("x", "INPUT_TENSOR", 0, "dtypes: FLOATS"), OUT, N
    ),
}
HARMLESS = {
    "operand changed": op("one", arg("x", "INPUT_TENSOR", 0, "operand: true"), OUT, N),
    "Nothing changes": op("one", N, OUT, X),
    "base.two: op added": OLD + op("two", X),
    "new optional parameter t": op("one", X, OUT, N, arg("t", "DOUBLE", 0, "argOptional: true")),
    "op deprecated": op("one", 'deprecated: "No."', X, OUT, N),
    "docs changed": op("one", 'doc: "New."', X, OUT, N),
    "type changed from int to int | Sequence[int]": op(
        "one", X, OUT, N.replace(": 1", ": 1 isArray: true")
    ),
}


@pytest.mark.parametrize("words", BREAKING)
def test_breaking_changes(project, words):
    breaking = diff(project, OLD, BREAKING[words], 1).partition("Harmless:")[0]
    assert words in breaking and "remedy: " in breaking


@pytest.mark.parametrize("words", HARMLESS)
def test_harmless_changes(project, words):
    assert words in diff(project, OLD, HARMLESS[words], 0)


@pytest.mark.parametrize(
    ("before", "after", "anchor"),
    [
        ('name: "scaled_tanh"', 'name: "stanh"', 'name: "stanh"'),
        ('namespace: "act"', 'namespace: "curves"', 'name: "scaled_tanh"'),
        ("scale", "height", 'name: "height"'),
    ],
)
def test_the_remedy_for_a_rename_keeps_old_calls_working(project, before, after, anchor):
    new = re.sub(rf"(?<!\w){before}(?!\w)", after, ACME)
    remedy = re.search(r'formerName: ".*"', diff(project, ACME, new, 1))[0]
    mended = new.replace(anchor, f"{anchor} {remedy}")
    assert "former name still works" in diff(project, ACME, mended, 0)

    kernels = re.sub(r"\bscale\b", "height", ACME_KERNELS) if before == "scale" else ACME_KERNELS
    project.write("acme_kernels.py", kernels + "stanh = scaled_tanh\n")
    package = project.load(mended)
    with pytest.warns(DeprecationWarning, match="is now called") as warnings:
        assert package.act.scaled_tanh(100.0, scale=2) == 2
        assert package.execute(package.ops.ScaledTanh(100.0, scale=2)) == (2,)
        assert package.op_class("scaled_tanh") is package.op_class(package.op_names()[0])
    assert {warning.filename for warning in warnings} == {__file__}


def test_no_remedy_asks_to_edit_a_parameter_that_linking_added(project):
    shift = arg("by", "INPUT_TENSOR", 1)
    few, more = op("roll", X, OUT), op("roll", X, OUT, shift)
    assert "input 1 to input 2\n      remedy: it reaches the slots" in diff(project, few, more, 1)
    assert "parameter by removed\n      remedy: keep it" in diff(project, more, few, 1)
    kept = op("roll", X, OUT, arg("by", "INPUT_TENSOR", 1, 'deprecated: "No."'))
    assert "by: deprecated" in diff(project, more, kept, 0)


def test_a_lost_seed_has_its_own_remedy(project):
    assert "restore random: true" in diff(project, op("one", "random: true", X, OUT, N), OLD, 1)


def test_a_deprecated_op_or_parameter_works_and_warns_once(project):
    linked = op("roll", 'deprecated: "Use spin."', X, arg("n", "INT64", 0, 'deprecated: "Use m."'))
    with pytest.warns(DeprecationWarning) as warnings:
        assert project.load(linked).base.roll([1, 2], n=1).tolist() == [2, 1]
    assert [str(each.message) for each in warnings] == [
        "roll is deprecated. Use spin.",
        "roll's parameter n is deprecated. Use m.",
    ]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("path", ["ops", "ops/one.pbtxt"])
def test_old_may_be_a_git_revision(project, path):
    project.write("ops/one.pbtxt", OLD)
    for command in (
        "init -q",
        "add .",
        "-c user.name=test -c user.email=test@example.com commit -qm old",
    ):
        subprocess.run(["git", *command.split()], check=True)
    project.write("ops/one.pbtxt", op("one", X, OUT))
    assert "parameter n removed" in project.ndops("diff", f"HEAD:{path}", path, status=1)
    assert "git says" in project.ndops("diff", f"absent:{path}", path, status=2)
    project.write("new.pbtxt", op("two", X))
    project.write("pyproject.toml", f'[tool.ndops]\nschema = ["{path}", "new.pbtxt"]\n')
    output = project.ndops("diff", status=1)
    assert "parameter n removed" in output and "base.two: op added" in output
    assert "no such revision" in project.ndops("diff", "absent", status=2)


def own(*parts):
    return op("roll", 'kernelModule: "k"', *parts)


def sloped(name, index=0):
    return arg(name, "INPUT_TENSOR", index, 'gradient: "grad"')


DEFINED = arg("y", "OUTPUT_TENSOR", 0, 'definition: "2 * x"')
LOSSES = [
    ("lost its definition", own(X, DEFINED), own('shapeRule: "same"', sloped("x"), OUT)),
    ("lost its gradient", own(X, DEFINED), own('noGradient: "No."', X, DEFINED)),
    ("lost its effects", own("effects: true", X), own(X)),
    ("library a", 'library: "a"' + own(X), 'library: "b"' + own(X)),
    ("library a", 'library: "a"' + own(X), own(X)),
    ("lost its shape rule", own('shapeRule: "same"', X, OUT), own(X, OUT)),
    ("lost its shape rule", own('shapeRule: "sizes"', X, OUT), own(X, OUT)),
    ("lost its shape rule", own("opDeclarationType: OP_IMPL", X, OUT), own(X, OUT)),
    ("lost its shape rule", own(X, arg("y", "OUTPUT_TENSOR", 0, 'like: "x"')), own(X, OUT)),
    ("lost its shape rule", op("roll", X, OUT), own(X, OUT)),
    ("lost its gradient", op("roll", X, OUT), own(X, OUT)),
    ("lost its gradient", own(sloped("x"), OUT), own(X, OUT)),
    (
        "parameter w has lost its gradient",
        own(sloped("x"), sloped("w", 1), OUT),
        own(sloped("x"), arg("w", "INPUT_TENSOR", 1), OUT),
    ),
    ("lost its kernel", op("one", 'kernelModule: "k"', X, OUT), op("one", X, OUT)),
    ("from same to reduce", own('shapeRule: "same"', X, OUT), own('shapeRule: "reduce"', X, OUT)),
    ("dtype changed", own(X, arg("y", "OUTPUT_TENSOR", 0, "dataTypeValue: BOOL")), own(X, OUT)),
    ("onnxName Roll no longer", own('onnxName: "Roll"', X, OUT), own(X, OUT)),
    ("legacy number", own("legacy { opType: 1 opNum: 2 }", X, OUT), own(X, OUT)),
    ("lost its customSlots", own("customSlots: true", X, OUT), own(X, OUT)),
    ("iArg 0 changed", own(X, arg("n", "INT64", 0, "fixed: true int64Value: 1")), own(X)),
    ("lost its key n", f'config {{ name: "C" {N} }}' + own(X), 'config { name: "C" }' + own(X)),
]


@pytest.mark.parametrize(("words", "old", "new"), LOSSES, ids=[words for words, _, _ in LOSSES])
def test_a_lost_ability_is_breaking(project, words, old, new):
    assert words in diff(project, old, new, 1).partition("Harmless:")[0]


@pytest.mark.parametrize(
    ("old", "new"), [("", "same"), ("same", "broadcast"), ("same", "sizes"), ("roll_specs", "")]
)
def test_a_shape_rule_may_be_added_or_replaced(project, old, new):
    diff(project, *(own(rule and f'shapeRule: "{rule}"', X, OUT) for rule in (old, new)), 0)


def test_formats_for_programs(project):
    diff(project, OLD, op("one", X, OUT) + op("two", X), 1)
    command = "diff", "old.pbtxt", "new.pbtxt", "--format"
    records = json.loads(project.ndops(*command, "json", status=1))
    assert [(record["subject"], record["breaking"], record["line"]) for record in records] == [
        ("base.one", True, 1),
        ("base.two", False, 6),
    ]
    first, second = project.ndops(*command, "github", status=1).splitlines()
    assert first.startswith("::error file=new.pbtxt,line=1,") and "removed%0Aremedy: keep" in first
    assert second.startswith("::notice ")


def test_a_definition_may_replace_a_kernel_and_its_rules(project):
    by_kernel = op("one", 'kernelModule: "k" shapeRule: "same"', sloped("x"), OUT)
    assert "definition added" in diff(project, by_kernel, op("one", X, DEFINED), 0)


def test_a_renamed_output_is_told_its_remedy(project):
    old = own(X, OUT, arg("z", "OUTPUT_TENSOR", 1))
    remedy = re.search(r'formerName: ".*"', diff(project, old, old.replace('"z"', '"w"'), 1))[0]
    mended = own(X, OUT, arg("w", "OUTPUT_TENSOR", 1, remedy))
    assert "former names still work" in diff(project, old, mended, 0)
    assert "former name z is gone" in diff(project, mended, old.replace('"z"', '"w"'), 1)


def test_indices_have_no_gradient_to_lose(project):
    indices = arg("at", "INPUT_TENSOR", 1, "dtypes: INDICES")
    diff(
        project, own('gradientFunction: "back"', X, indices, OUT), own(sloped("x"), indices, OUT), 0
    )


@pytest.mark.parametrize(
    ("old", "new", "heading"),
    [
        ("NUMBERS", "SUMMANDS", "Harmless:"),
        ("FLOATS", "REALS", "Harmless:"),
        ("REALS", "WIDE_REALS", "Changes values:"),
        ("NUMBERS", "REALS", "Changes values:"),
        ("REALS", "NUMBERS", "Breaking:"),
    ],
)
def test_dtypes_are_compared_by_what_they_take(project, old, new, heading):
    old, new = (own(arg("x", "INPUT_TENSOR", 0, f"dtypes: {one}"), OUT) for one in (old, new))
    assert diff(project, old, new, int(heading != "Harmless:")).startswith(heading)


def test_stating_the_dtype_that_python_gave_is_harmless(project):
    stated = own('shapeRule: "same"', X, arg("y", "OUTPUT_TENSOR", 0, "dataTypeValue: BOOL"))
    assert "Breaking" not in diff(project, own('shapeRule: "one_specs"', X, OUT), stated, 0)
    assert "dtype changed" in diff(project, own('shapeRule: "same"', X, OUT), stated, 1)
