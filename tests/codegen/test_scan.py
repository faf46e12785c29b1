"""`ndops scan`, on C++ written for these tests in libnd4j's idiom."""

import sys

import numpy as np
import pytest
from google.protobuf import text_format

from ndops_codegen.reading.proto import op_list_class

LETTERS = {1: "t", 3: "i", 4: "b", 5: "d", 6: "in", 7: "out", 8: "s"}
SHIFTER = """
#if NOT_EXCLUDED(OP_roll)
namespace sd {
CONFIGURABLE_OP_IMPL(roll, 1, 1, true,
                     0, 1) {
  auto source = INPUT_VARIABLE(0);
  auto target = OUTPUT_VARIABLE(0);
  const int places = INT_ARG(0);
  std::vector<int> along;
  for (size_t n = 1; n < block.numI(); ++n) along.push_back(INT_ARG(n));
  return rotate(source, target, places, along);
}
DECLARE_SYN(Spin, roll);
}
#endif
"""


def scanned(project, source, *options):
    project.write("src/deep/ops.cpp", source)
    output = project.ndops("scan", "src", "-o", "ops.pbtxt", *options)
    return text_format.Parse(
        (project.folder / "ops.pbtxt").read_text(), op_list_class()()
    ).opList, output


def shown(argument):
    default = "".join(
        f"={value}" for field, value in argument.ListFields() if field.name.endswith("Value")
    )
    marks = "[]" * argument.isArray + "?" * argument.argOptional
    return f"{LETTERS[argument.argType]}{argument.argIndex}:{argument.name}{marks}{default}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("NDArray *x = INPUT_VARIABLE(0), *y = OUTPUT_NULLIFIED(0);", "in0:x out0:y"),
        ("auto rate = static_cast<float>(T_ARG(0)); auto s = S_ARG(0);", "t0:rate s0:s"),
        ("int k = block.numI() > 0 ? (int) INT_ARG(0) : -1;", "i0:k?=-1"),
        ("bool on = block.getBArguments()->empty() ? true : B_ARG(0);", "b0:on?=True"),
        ("auto type = block.numD() ? D_ARG(0) : sd::DataType::HALF;", "d0:type?=10"),
        ("int n = block.numT(); double e = n > 0 ? T_ARG(0) : 1e-3f;", "t0:e?=0.001"),
        ("int k = 3; if (block.numI() > 0) { k = block.getIArguments()->at(0); }", "i0:k?=3"),
        ("int first = block.numI() > 0 ? !INT_ARG(0) : 1;", "i0:first?=0"),
        ("auto axes = *block.getIArguments(); use(axes);", "i0:axes[]?"),
        ("auto all = *block.getIArguments(); int a = all[0]; int b = all[1];", "i0:a i1:b"),
        ("for (int e = 0; e < block.width(); e++) parts[e] = INPUT_VARIABLE(e);", "in0:parts[]"),
        (
            "int depth = INPUT_VARIABLE(0)->e<int>(0); int rank = INPUT_VARIABLE(0)->rankOf();",
            "in0:depth",
        ),
        (
            "int at = 0; auto b = has ? INPUT_VARIABLE(at++) : 0; auto c = INPUT_VARIABLE(at++);",
            "in0:b? in1:c",
        ),
        (
            "auto b = block.width() > 1 ? INPUT_VARIABLE(0) : nullptr;"
            "auto g = block.width() > 1 ? INPUT_VARIABLE(1) : INPUT_VARIABLE(0);",
            "in0:b? in1:g?",
        ),
        ('// int a = INT_ARG(0);\n/* T_ARG(0) */ say("B_ARG(0)");', ""),
        ("\n#if 0\nif (x) { int a = INT_ARG(0);\n#else\nauto b = T_ARG(0);\n#endif\n", "t0:b"),
    ],
)
def test_slots(project, body, expected):
    (op,), output = scanned(project, f"CUSTOM_OP_IMPL(one, -1, -1, false, 0, 0) {{ {body} }}")
    assert " ".join(map(shown, op.argDescriptor)) == expected
    assert "0 warnings" in output


def test_the_shape_function_and_the_macros_counts_add_slots(project):
    source = """
    BROADCASTABLE_OP_IMPL(one, 0, 0) { return apply(block); }
    DECLARE_SHAPE_FN(one) { auto keep = B_ARG(0); auto shape = inputShape->at(2); }
    /* OP_IMPL(hidden, 1, 1, true) {} */
    #if 0
    OP_IMPL(disabled, 1, 1, true) {}
    #endif
    """
    (op,), _ = scanned(project, source)
    assert (
        " ".join(map(shown, op.argDescriptor))
        == "in0:input in1:input_1 in2:input_2? b0:keep out0:output"
    )


def test_what_cannot_be_resolved_is_a_warning_with_its_line(project):
    (op,), output = scanned(
        project, "OP_IMPL(one, 0, 0, true) {\n use(INT_ARG(0));\n int a = T_ARG(where());\n}"
    )
    assert list(map(shown, op.argDescriptor)) == ["i0:i_arg_0"]
    assert "ops.cpp:2:1: warning: one: iArg 0 is given no name" in output
    assert "ops.cpp:3:1: warning: one: cannot tell which slot T_ARG(where()) is" in output


def test_the_result_is_stable_and_generates_a_package_that_runs(project):
    scanned(project, SHIFTER)
    first = (project.folder / "ops.pbtxt").read_bytes()
    scanned(project, SHIFTER.replace("\n", "\r\n"))
    assert (project.folder / "ops.pbtxt").read_bytes() == first
    package, x = project.load(first), np.arange(6).reshape(2, 3)
    np.testing.assert_array_equal(package.base.roll(x, places=1, along=[1]), np.roll(x, 1, 1))
    assert package.op_class("Spin") is package.ops.Roll


def test_plain_keeps_to_nd4js_fields(project):
    (op,), _ = scanned(project, SHIFTER.replace("= INT_ARG(0)", "= !INT_ARG(0)"), "--plain")
    assert (
        max(field.number for each in (op, *op.argDescriptor) for field, _ in each.ListFields())
        < 100
    )


def test_a_source_without_ops_and_a_missing_extra_are_explained(project, monkeypatch):
    project.write("src/main.cpp", "int main() {}")
    assert "no *_OP_IMPL" in project.ndops("scan", "src", "-o", "ops.pbtxt", status=2)
    assert "no such folder" in project.ndops("scan", "absent", "-o", "ops.pbtxt", status=2)
    for name in [name for name in sys.modules if name.startswith("ndops_codegen.scanning.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "tree_sitter_cpp", None)
    assert "[scan]" in project.ndops("scan", "src", "-o", "ops.pbtxt", status=2)
    assert not (project.folder / "ops.pbtxt").exists()


@pytest.mark.parametrize("victim", ["ops.pbtxt", "link.pbtxt", "mine.pbtxt", "src/../src/own.cpp"])
def test_scan_replaces_only_its_own_unedited_output(project, victim):
    scanned(project, SHIFTER)
    (op,), _ = scanned(project, SHIFTER.replace("(roll,", "(spin,"))
    assert op.name == "spin"
    project.write("ops.pbtxt", (project.folder / "ops.pbtxt").read_text() + "# Mine.\n")
    project.write("mine.pbtxt", 'opList { name: "mine" }')
    project.write("src/own.cpp", SHIFTER)
    (project.folder / "link.pbtxt").symlink_to("mine.pbtxt")
    before = project.snapshot(".")
    assert "nothing was written" in project.ndops("scan", "src", "-o", victim, status=2)
    assert project.snapshot(".") == before
