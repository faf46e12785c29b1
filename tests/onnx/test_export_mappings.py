"""The export's schema: how it is checked, and that its targets are true."""

import ast
import collections

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

import ndops
from ndops_codegen.catalogue import load_catalogue
from ndops_codegen.mappings.exports import with_records
from ndops_codegen.mappings.loader import read_exports, read_mappings
from ndops_codegen.problems import Report
from ndops_runtime.formats.onnx.exporting import forms
from ndops_runtime.formats.onnx.exporting.model import USUAL_OPSET
from ndops_runtime.formats.onnx.exporting.onnx_ops import in_domain, targets

TARGETS = 'target { name: ["Elu", "Relu"] inputs: "X" attributes: "alpha" dtypes: "float32" }\n'
ONNX_DTYPES = {"float32": "float", "float64": "double", "str": "string"}


def checked(project, exports, imports=""):
    report, catalogue = Report({}), load_catalogue()
    found = (
        read_mappings(
            project.write("in/a.pbtxt", imports + "\n").parent, catalogue, report
        ).mappings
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


def test_a_target_of_another_domain_needs_the_shapes_of_its_outputs(project):
    text = """target { name: "com.microsoft::Gelu" inputs: "x" }
        mapping { name: "gelu" outputs: "onnx.com.microsoft.Gelu(x, like=op)" }"""
    table, problems = checked(project, text)
    assert not problems
    assert "in_domain('com.microsoft::Gelu', x" in ast.unparse(table.mappings[0].outputs[0].value)
    (problem,) = checked(project, text.replace(", like=op", ""))[1]
    assert "needs like=" in problem.message


def test_a_node_of_another_domain_runs_in_onnxruntime(monkeypatch):
    def form(node):
        return [in_domain("com.microsoft::QuickGelu", *node.inputs, like=node.op, alpha=1.0)]

    monkeypatch.setattr(forms, "built", form)
    g, x = ndops.Graph(), np.float32([-1, 2])
    ndops.nn.swish(g.placeholder("x", (2,))).rename("y")
    model = g.to_onnx()
    onnx.checker.check_model(model, full_check=True)
    assert [(node.domain, node.op_type) for node in model.graph.node] == [
        ("com.microsoft", "QuickGelu")
    ]
    (y,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(y, x / (1 + np.exp(-x)), rtol=1e-5)


def test_only_an_import_that_is_one_bare_call_holds_backwards(project):
    imports = (
        'mapping { name: "Elu" inputs: "X" attributes: "alpha = 1.0" '
        'outputs: "elu(X, alpha=alpha)" }'
        'mapping { name: "Relu" inputs: "X" outputs: "maximum(X, 0)" }'
    )
    table, problems = checked(project, "", imports)
    assert not problems and [mapping.names for mapping in table.mappings] == [("elu",)]


def test_the_import_records_only_the_ops_that_a_mapping_writes_again(project):
    imports = """mapping { name: "Elu" inputs: "X" outputs: "elu(X) * 1" }
        mapping { name: "Relu" inputs: "X" outputs: "maximum(X, 0)" }"""
    again = 'mapping { name: "onnx::Relu" inputs: "x" outputs: "onnx.Relu(x)" }'
    exports, problems = checked(project, again, imports)
    found = read_mappings(project.write("in/a.pbtxt", imports).parent, load_catalogue(), Report({}))
    marks = {one.names: one.is_recorded for one in with_records(found, exports).mappings}
    assert not problems and marks == {("Elu",): False, ("Relu",): True}


def test_the_targets_are_onnxs_and_onnxruntime_has_their_dtypes():
    kernels = collections.defaultdict(set)
    known = {(kernel.domain, kernel.op_name) for kernel in get_all_opkernel_def()}
    for kernel in get_all_opkernel_def():
        first, last = kernel.version_range
        is_later = not onnx.defs.has(kernel.op_name, USUAL_OPSET)
        if not kernel.domain and (is_later or first <= USUAL_OPSET <= last):
            for parameter, types in kernel.type_constraints.items():
                kernels[kernel.op_name, parameter].update(types)
    for name, target in targets().items():
        if "::" in name:
            assert tuple(name.split("::")) in known
            continue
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
