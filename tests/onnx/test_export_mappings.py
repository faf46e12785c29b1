"""The export's schema: how it is checked, and that its targets are true."""

import collections

import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

from ndops_codegen.catalogue import load_catalogue
from ndops_codegen.mappings.loading import read_exports, read_mappings
from ndops_codegen.problems import Report
from ndops_runtime.formats.onnx_export.exporting import USUAL_OPSET
from ndops_runtime.formats.onnx_export.standard import targets

TARGETS = 'target { name: ["Elu", "Relu"] inputs: "X" attributes: "alpha" dtypes: "float32" }\n'
ONNX_DTYPES = {"float32": "float", "float64": "double", "str": "string"}


def checked(project, exports, imports=""):
    report, catalogue = Report({}), load_catalogue()
    found = (
        read_mappings(project.write("in/a.pbtxt", imports + "\n").parent, catalogue, report)
        if imports
        else []
    )
    folder = project.write("out/a.pbtxt", TARGETS + exports).parent
    return read_exports(folder, catalogue, found, report), report.problems


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ('name: "rellu" outputs: "x"', "name", "did you mean"),
        ('name: "relu" outputs: "onnx.Rellu(x)"', "outputs", "no target is named Rellu"),
        ('name: "relu" outputs: "onnx.Relu(x, x)"', "outputs", "Relu takes X, and is given 2"),
        ('name: "elu" outputs: "onnx.Elu(x, alfa=alpha)"', "outputs", "Elu has no attribute alfa"),
        ('name: "relu" outputs: "onnx.Relu(y)"', "outputs", "y is no input"),
        ('name: "relu" outputs: "x.__class__"', "outputs", "is not allowed"),
        ('name: "reshape" outputs: "x"', "outputs", "nothing reads shape"),
        (
            'name: "reshape" inputs: "sizes" outputs: "reshape(x, shape)"',
            "inputs",
            "no parameter sizes",
        ),
    ],
)
def test_a_mistake_is_reported_at_its_field(project, fields, field, message):
    line = f"mapping {{ {fields} }}"
    _, (problem,) = checked(project, line)
    assert message in problem.message
    assert problem.place.line == 2
    assert (
        line.index(f"{field}:") < problem.place.column <= line.index(f"{field}:") + len(field) + 3
    )


def test_two_mappings_of_one_op_need_a_condition(project):
    plain = 'mapping { name: "relu" outputs: "onnx.Relu(x)" }\n'
    table, problems = checked(
        project, plain + plain.replace("outputs", 'require: "x.ndim" outputs')
    )
    assert not problems and [mapping.place.line for mapping in table.mappings] == [3, 2]
    assert [problem.rule for problem in checked(project, plain * 2)[1]] == ["duplicate-op"]


def test_only_an_import_that_is_one_bare_call_holds_backwards(project):
    imports = (
        'mapping { name: "Elu" inputs: "X" attributes: "alpha = 1.0" '
        'outputs: "elu(X, alpha=alpha)" }'
        'mapping { name: "Relu" inputs: "X" outputs: "maximum(X, 0)" }'
    )
    table, problems = checked(project, "", imports)
    assert not problems and [mapping.names for mapping in table.mappings] == [("elu",)]


def test_the_targets_are_onnxs_and_onnxruntime_has_their_dtypes():
    kernels = collections.defaultdict(set)
    for kernel in get_all_opkernel_def():
        first, last = kernel.version_range
        if not kernel.domain and first <= USUAL_OPSET <= last:
            for parameter, types in kernel.type_constraints.items():
                kernels[kernel.op_name, parameter].update(types)
    for name, target in targets().items():
        schema = onnx.defs.get_schema(name)
        assert schema.min_input <= len(target.inputs) <= schema.max_input, name
        typed = [
            formal
            for formal, own in zip(schema.inputs, target.inputs, strict=False)
            if own.strip("*")[0].isupper()
        ]
        for dtype in target.dtypes:
            assert f"tensor({ONNX_DTYPES.get(dtype, dtype)})" in kernels[name, typed[0].type_str], (
                name
            )
