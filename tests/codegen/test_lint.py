import json
import re

import pytest

from ndops_codegen.problems import RULES
from tests.support.schemas import OUT, ROOT, X, arg, op, quoted, scraped


def with_gradient(formula):
    return op("one", arg("x", "INPUT_TENSOR", 0, f"gradient: {quoted(formula)}"), OUT)


OUTSIDE_THE_GRAMMAR = [
    "grad.__class__",
    "(lambda: 1)()",
    "[grad for _ in x]",
    "grad; import os",
    "f'{x}'",
    "b'text'",
    "(z := grad)",
    "x[0:1, {1}]",
    "tanh(*x)",
    "tanh(**x)",
    "grad if x else 0",
    "",
]
ERRORS = [
    ("duplicate-op", op("one", X) + op("one", X)),
    ("duplicate-op", op("one", X) + op("two", 'alias: "one"', X)),
    ("duplicate-slot", op("one", X, arg("z", "INPUT_TENSOR"))),
    ("duplicate-slot", op("one", arg("a", "INT64", 0, "width: 2"), arg("b", "INT32", 1))),
    ("missing-arg-type", op("one", 'argDescriptor { name: "x" }')),
    ("missing-name", "opList { }"),
    ("negative-index", op("one", arg("n", "INT64", -1))),
    ("default-type", op("one", arg("n", "INT64", 0, "doubleValue: 1.5"))),
    ("default-type", op("one", arg("n", "INT64", 0, 'int64Value: "one"'))),
    ("default-type", op("one", arg("n", "INT64", 0, 'choice: ["a"] stringValue: "b"'))),
    ("bad-value", op("one", arg("n", "INTEGER"))),
    ("bad-field", op("one", arg("n", "DOUBLE", 0, 'choice: "a"'))),
    ("bad-field", op("one", 'kernelModule: "os; boom()"', X)),
    ("bad-field", op("one", 'shapeRule: "a()"', X)),
    ("bad-field", op("one", arg("x", "INPUT_TENSOR", 0, "argOptional: true absentAs: 1"))),
    ("unknown-reference", op("one", 'config: "Absent"', X)),
    ("unknown-reference", op("one", X, arg("y", "OUTPUT_TENSOR", 0, 'like: "z"'))),
    *(("gradient-grammar", with_gradient(formula)) for formula in OUTSIDE_THE_GRAMMAR),
    ("gradient-name", with_gradient("grad * z")),
    ("gradient-name", with_gradient("__import__('os')")),
    ("gradient-name", with_gradient("tanh(grad, scale=2)")),
    ("gradient-name", op("one", 'gradientOp: "conv2d_bp"', X, OUT)),
    ("unknown-reference", op("one", 'gradientOf: "nothing"', X, OUT)),
    ("too-large", with_gradient("-" * 100 + "grad")),
]
WARNINGS = [
    ("changed-name", op("one", arg("lambda", "DOUBLE"))),
    ("changed-name", op("one", 'namespace: "../../up"', X)),
    ("slot-gap", op("concat", arg("n", "INT64", 2))),
    ("missing-doc", op("one", X)),
    ("catalogue-mismatch", scraped("matmul", inputs="x y", b="transposeX")),
    ("gradient-ignored", with_gradient("2 * x")),
    ("unknown-field", op("one", "colour: 3", X)),
]


@pytest.mark.parametrize(("rule", "schema"), ERRORS, ids=[rule for rule, _ in ERRORS])
def test_errors_stop_generation(project, rule, schema):
    project.generate(schema, status=2)
    assert re.search(
        rf"ops.pbtxt:\d+:\d+: error: .*\[{rule}\]", project.ndops("lint", "ops.pbtxt", status=1)
    )


@pytest.mark.parametrize(("rule", "schema"), WARNINGS, ids=[rule for rule, _ in WARNINGS])
def test_warnings_do_not(project, rule, schema):
    project.generate(schema)
    assert re.search(
        rf"ops.pbtxt:\d+:\d+: warning: .*\[{rule}\]", project.ndops("lint", "ops.pbtxt")
    )


def test_one_run_reports_every_mistake(project):
    schema = op("one", arg("a", "INT46"), arg("b", "INT64", -2)) + op("one", X)
    output = project.generate(schema, status=2)
    assert re.findall(r"ops.pbtxt:(\d+:\d+): error", output) == ["3:29", "4:44", "7:3"]


def test_the_catalogue_is_clean(project):
    assert "0 errors, 0 warnings" in project.ndops("lint", ROOT / "schema/ops")


def test_every_rule_is_documented():
    manual = (ROOT / "docs/command.md").read_text()
    assert [rule for rule in RULES if f"`{rule}`" not in manual] == []


def test_a_warning_can_be_switched_off_or_made_an_error(project):
    settings = '[tool.ndops]\nschema = "ops.pbtxt"\noutput = "pkg"\n[tool.ndops.lint]\n'
    project.write("pyproject.toml", settings + 'missing-doc = "off"\nchanged-name = "error"\n')
    assert "[changed-name]" in project.generate(op("one", arg("lambda", "INT64")), status=2)
    assert "1 error, 1 warning" in (output := project.ndops("lint", status=1))
    assert "[missing-function]" in output
    assert "0 errors, 0 warnings" in project.ndops("lint", "ops.pbtxt", "--ignore", "changed-name")
    assert "2 errors" in project.ndops("lint", "ops.pbtxt", "--error", "missing-doc", status=1)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('lint = { missing-docs = "off" }', "did you mean missing-doc"),
        ("lint = { missing-doc = false }", '"off", "warning" or "error"'),
        ('lint = { duplicate-op = "off" }', "stays an error"),
        ('lint = ["missing-doc"]', "must be a table"),
    ],
)
def test_a_bad_level_is_refused(project, setting, words):
    project.write("pyproject.toml", f"[tool.ndops]\n{setting}\n")
    assert words in project.ndops("lint", status=2)
    project.write("ops.pbtxt", op("one", X))
    assert "settings are ignored" in project.ndops("lint", "ops.pbtxt")


def test_formats_for_programs(project):
    project.write("a,b.pbtxt", op("100%", arg("n", "INT64", -1)))
    records = json.loads(project.ndops("lint", "a,b.pbtxt", "--format", "json", status=1))
    (error,) = (record for record in records if record["severity"] == "error")
    message = error.pop("message")
    assert error == {
        "file": "a,b.pbtxt",
        "line": 3,
        "column": 44,
        "severity": "error",
        "rule": "negative-index",
    }
    output = project.ndops("lint", "a,b.pbtxt", "--format", "github", status=1)
    assert f"::error file=a%2Cb.pbtxt,line=3,col=44,title=negative-index::{message}\n" in output
    assert "::warning " in output and "100%25 has no doc" in output
    (absent,) = json.loads(project.ndops("lint", "absent", "--format", "json", status=2))
    assert (absent["rule"], absent["line"]) == ("unreadable", None)


def test_a_users_op_may_skip_slots(project):
    project.write("ops.pbtxt", op("one", arg("n", "INT64", 2)))
    assert "slot-gap" not in project.ndops("lint", "ops.pbtxt")
