"""What `ndops diff` makes of formulas, shapes and conditions."""

import json

import pytest

from tests.support.schemas import op, unnumbered


def tensor(name, shape=None, more=""):
    return unnumbered(name, "INPUT_TENSOR", more if shape is None else f'shape: "{shape}" {more}')


def defined(formula, *parts, name="f", shape=None, inputs=None):
    stated = "" if shape is None else f'shape: "{shape}"'
    output = unnumbered("out", "OUTPUT_TENSOR", f'definition: "{formula}" {stated}')
    return op(name, inputs or tensor("x") + tensor("y"), *parts, output)


def shaped(x, y=None, output=None, require=""):
    condition = f'require: "{require}"' if require else ""
    return defined("x * k", K, condition, inputs=tensor("x", x) + tensor("y", y), shape=output)


def sloped(gradient):
    return defined("x * x", inputs=tensor("x", None, gradient and f'gradient: "{gradient}"'))


def changes(project, old, new, status):
    project.write("old.pbtxt", old)
    project.write("new.pbtxt", new)
    command = "diff", "old.pbtxt", "new.pbtxt", "--format", "json"
    return json.loads(project.ndops(*command, status=status))


def named(outputs, require=""):
    first = f'formula {{ name: "g" inputs: "a, b" {require} outputs: "{outputs}" }}'
    return first + 'formula { name: "g" outputs: "a" }' * bool(require)


K = unnumbered("k", "INT64", "int64Value: 1")
SAME = [
    (defined("x * 2 + y"), defined("(y) + 2*x")),
    (defined("x * 2 + y"), defined("add(math.multiply(x, 2), y)")),
    (defined("exp(x) / y"), defined("e / y", 'let: "e = exp(x); unused = y"')),
    (defined("softmax(x, axis=0)"), defined("nn.softmax(axis=0, x=x)")),
    (defined("softmax(x, axis=-1)"), defined("softmax(x)")),
    (defined("select(x > y, x, y)"), defined("select(y < x, x, y)")),
    (defined("stack([a * 2 for a in (x, y)])"), defined("stack([b * 2 for b in [x, y]])")),
    (sloped("2 * x * grad"), sloped("grad * (x * 2)")),
    (defined("x - 2 * y"), defined("g(b=y, a=x)") + named("a - 2 * b")),
    (shaped("n", require="k > 0; n % 2 == 0"), shaped("n", require="n % 2 == 0 and 1 <= k")),
]
OTHER_VALUES = [
    ("definition changed", defined("x - y"), defined("y - x")),
    ("definition changed", defined("x / y"), defined("divide(x, y)")),
    ("definition changed", defined("e", 'let: "e = exp(x)"'), defined("e", 'let: "e = exp(y)"')),
    ("definition changed", defined("softmax(x)"), defined("softmax(x, axis=0)")),
    ("definition changed", defined("concat([x, y])"), defined("concat([y, x])")),
    ("definition changed", *(defined("x / n", inputs=tensor("x", s)) for s in ("n m", "m n"))),
    (
        "definition changed",
        defined("z - z", 'let: "z = dropout(x, 0.5)"'),
        defined("dropout(x, 0.5) - dropout(x, 0.5)"),
    ),
    ("definition changed", *(defined("g(x, y)") + named(text) for text in ("a - b", "b - a"))),
    (
        "definition changed",
        *(defined("g(x, y)") + named("b", f'require: "a.ndim == {rank}"') for rank in (1, 2)),
    ),
    ("now random", defined("x"), defined("dropout(x, 0.5)")),
    ("gradient of x is now 0", sloped("2 * x * grad"), sloped("0")),
    ("gradient of x changed", sloped("2 * x * grad"), sloped("x * grad")),
    ("gradient of x is now stated", sloped(""), sloped("0")),
    ("now follows from the definition", sloped("grad"), sloped("")),
    ("default changed from 1 to 2", defined("x * k", K), defined("x * k", K.replace("1", "2"))),
    (
        "calls base.g, which changes values",
        *(defined("g(x, y)") + defined(formula, name="g") for formula in ("x + y", "x * y")),
    ),
]
TIGHTER = [
    (shaped(None), shaped("n")),
    (shaped("... d"), shaped("n d")),
    (shaped("..."), shaped("... d")),
    (shaped("n m"), shaped("n n")),
    (shaped("n _"), shaped("n 3")),
    (shaped("n", "m"), shaped("n", "n")),
    (shaped("n", "#n"), shaped("n", "n")),
    (shaped("... d", "... d"), shaped("*b d", "*b d")),
    (shaped("*a", "*b"), shaped("...", "...")),
    (shaped("n"), shaped("n", require="n % 2 == 0")),
    (shaped("n", require="n % 2 == 0"), shaped("n", require="n % 4 == 0")),
    (shaped("n", require="k <= n"), shaped("n", require="k < n")),
    (shaped("n m", require="n > 1"), shaped("m n", require="n > 1")),
]
LOOSER = [(new, old) for old, new in TIGHTER[:-1]] + [
    (shaped("n d", "d", "n d", "d > 2"), shaped("rows w", "w", "rows w", "w > 2")),
    (shaped("n d", "d", "n d"), shaped("... d", "d", "... d")),
    (shaped("*b d", "*b d", "*b d"), shaped("... d", "... d", "... d")),
    (shaped("n", "2*n", "n"), shaped("m", "m+m", "?")),
    (shaped("4"), shaped("n", require="n % 2 == 0")),
    tuple(defined("x / d", inputs=tensor("x", shape)) for shape in ("n d", "... d")),
    (defined("x * k", K), defined("x * k", K.replace('"k"', '"j"'), K, 'require: "j > 0"')),
]


@pytest.mark.parametrize(("old", "new"), SAME)
def test_a_respelling_is_no_change(project, old, new):
    assert changes(project, old, new, 0) == []


@pytest.mark.parametrize(("words", "old", "new"), OTHER_VALUES)
def test_other_values_have_a_class_of_their_own(project, words, old, new):
    found = [one for one in changes(project, old, new, 1) if words in one["message"]]
    assert [(one["impact"], one["breaking"]) for one in found] == [("changes values", False)]


@pytest.mark.parametrize(
    ("old", "new"), [*TIGHTER, (shaped("n m", None, "n"), shaped("n m", None, "m"))]
)
def test_a_tighter_contract_is_breaking(project, old, new):
    assert changes(project, old, new, 1)[0]["impact"] == "breaking"


@pytest.mark.parametrize(("old", "new"), LOOSER)
def test_a_looser_contract_is_harmless(project, old, new):
    assert {one["impact"] for one in changes(project, old, new, 0)} == {"harmless"}


def test_a_caller_changes_only_if_it_rests_on_the_changed_default(project):
    callers = defined("g(x, y)", name="rests") + defined("g(x, y, k=1)", name="states")
    old, new = (callers + defined("x * k", k, name="g") for k in (K, K.replace("1", "2")))
    assert {one["subject"] for one in changes(project, old, new, 1)} == {"base.g", "base.rests"}


def test_each_format_names_the_class(project):
    changes(project, defined("x"), defined("y"), 1)
    command = "diff", "old.pbtxt", "new.pbtxt"
    assert project.ndops(*command, status=1).startswith("Changes values:\n  base.f: definition")
    annotation = project.ndops(*command, "--format", "github", status=1)
    assert annotation.startswith("::warning ") and "title=changes values" in annotation


def test_the_remedy_for_a_new_default_keeps_the_option_positional(project):
    old = defined("x * k", unnumbered("k", "INT64"))
    remedy = changes(project, old, defined("x * k", K), 1)[0]["remedy"]
    assert remedy == "give it positional: true"
    changes(project, old, defined("x * k", K.replace("1", "1 positional: true")), 0)


def test_what_is_deprecated_need_not_be_marked_again(project):
    kept = defined("x", K, name="g")
    (removal,) = changes(project, defined("x", 'deprecated: "Use g."') + kept, kept, 1)
    assert "it was deprecated" in removal["remedy"]


def test_a_new_dependency_is_breaking(project):
    name = project.load(defined("x", name="g")).__name__
    alone, dependent = defined("x"), f'dependency: "{name}"\n' + defined("x")
    assert changes(project, alone, dependent, 1)[0]["message"] == "new dependency"
    assert changes(project, dependent, alone, 0)[0]["message"] == "dependency removed"


def test_a_renamed_parameter_is_one_change_though_formulas_use_it(project):
    def named(name):
        option = unnumbered(name, "DOUBLE", "doubleValue: 1")
        return defined(f"x * {name}", option, f'require: "{name} >= 0"')

    found = changes(project, named("sigma"), named("std"), status=1)
    assert [change["message"] for change in found] == ["parameter sigma renamed to std"]
