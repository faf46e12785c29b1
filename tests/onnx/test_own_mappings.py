"""Users' ops and mappings, and the checks of mappings."""

import numpy as np
import onnx
import pytest

from ndops import Graph, GraphError, math
from tests.support.imports import one_node

X = np.float32([-1, 0.5, 2])
SCALED_TANH = """
namespace: "acme"
opList {
  name: "scaled_tanh" onnxName: "com.acme::ScaledTanh"
  argDescriptor { name: "x" argType: INPUT_TENSOR }
  argDescriptor { name: "alpha" argType: DOUBLE doubleValue: 1 }
  argDescriptor { name: "y" argType: OUTPUT_TENSOR definition: "tanh(x) * alpha" }
}
"""


def result_of(op_type, opset=1, inputs=(X,), **attributes):
    model, feeds = one_node(op_type, opset, inputs, **attributes)
    return Graph.from_onnx(model).run(feeds)["y0"]


def test_an_op_is_found_by_its_onnx_name_once_its_package_is_imported(project):
    project.generate(SCALED_TANH)
    model, feeds = one_node("com.acme::ScaledTanh", 1, [X], alpha=3.0)
    with pytest.raises(GraphError, match="lacks"):
        Graph.from_onnx(model)
    package = project.load()
    graph = Graph.from_onnx(model)
    assert type(graph["y0"].op) is package.ops.ScaledTanh
    slope = graph.gradients(feeds, math.reduce_sum(graph["y0"]), "x0")["x0"]
    np.testing.assert_allclose(slope, 3 / np.cosh(X) ** 2, rtol=1e-5)
    with pytest.raises(GraphError, match="attribute beta is not supported"):
        result_of("com.acme::ScaledTanh", beta=3.0)


def test_a_mapping_calls_its_schemas_ops_and_holds_for_its_versions(project):
    project.load(f"""{SCALED_TANH}
        onnxMapping {{
          name: "com.acme::Gate" until: 1 inputs: "x, bias?" attributes: "gain = 2.0"
          require: "gain > 0"
          outputs: "scaled_tanh(x if bias is None else x + bias, alpha=gain)"
        }}
        onnxMapping {{ name: "com.acme::Gate" since: 3 inputs: "x" outputs: "relu(acme.scaled_tanh(x))" }}
    """)  # noqa: E501
    np.testing.assert_allclose(result_of("com.acme::Gate", 1, [X, X]), 2 * np.tanh(2 * X))
    np.testing.assert_allclose(result_of("com.acme::Gate", 3), np.tanh(X).clip(0))
    with pytest.raises(GraphError, match="Gate at version 2"):
        result_of("com.acme::Gate", 2)
    with pytest.raises(GraphError, match="only if gain > 0"):
        result_of("com.acme::Gate", gain=-1.0)


@pytest.mark.parametrize(
    ("name", "factor"), [("branch", 2), ("folded", 2), ("steps", 2), ("tuple", 2), ("frozen", 1)]
)
def test_an_op_hides_a_tool_unless_that_is_reserved(project, name, factor):
    project.load(f"""
        opList {{ name: "{name}" argDescriptor {{ name: "x" argType: INPUT_TENSOR }}
                  argDescriptor {{ name: "y" argType: OUTPUT_TENSOR definition: "2 * x" }} }}
        onnxMapping {{ name: "com.acme::Bare_{name}" inputs: "x" outputs: "{name}(x)" }}
        onnxMapping {{ name: "com.acme::Full_{name}" inputs: "x" outputs: "base.{name}(x)" }}
    """)
    np.testing.assert_array_equal(result_of(f"com.acme::Bare_{name}"), factor * X)
    np.testing.assert_array_equal(result_of(f"com.acme::Full_{name}"), 2 * X)


def test_a_mapping_may_branch_and_quote_a_value_as_it_refuses(project):
    project.load("""onnxMapping {
      name: "com.acme::Pick" inputs: "x, at"
      let: "row = x if x.ndim == 1 else refuse(f'{known_shape(x)} is no {{row}}')"
      outputs: "branch(at < row.size, gather(row, at), reduce_min(row))"
    }""")
    assert [result_of("com.acme::Pick", 1, [X, np.array(at)]) for at in (2, 3)] == [2, -1]
    with pytest.raises(GraphError, match=r"\(1, 3\) is no \{row\}"):
        result_of("com.acme::Pick", 1, [X[None], np.array(0)])


def test_a_schema_of_mappings_alone_comes_before_the_catalogue(project):
    package = project.load('onnxMapping { name: "Relu" inputs: "x" outputs: "relu(x) + 1" }')
    assert result_of("Relu", 17).tolist() == [1, 1.5, 3]
    assert package.op_names() == [] and not hasattr(package.ops, "Relu")
    project.forget()
    assert result_of("Relu", 17).tolist() == [0, 0.5, 2]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('outputs: "rellu(x)"', "did you mean relu"),
        ('outputs: "relu(y)"', "y is no input"),
        ('outputs: "relu(x, slope=2)"', "slope"),
        ('outputs: "relu(x"', "cannot be read"),
        ('outputs: "x.__class__"', "not allowed"),
        ("outputs: \"__import__('os')\"", "no op is named __import__"),
        ("outputs: \"refuse(f'{x.__class__}')\"", "not allowed"),
        ("outputs: \"refuse(f'{x:{x}}')\"", "not allowed"),
        ('outputs: "branch(x > 0, x)"', "a condition and two formulas"),
        ('outputs: "os.getcwd()"', "can call only ops"),
        ('function: "os.getcwd"', "can call only ops"),
        ('attributes: "alpha = 1.0" outputs: "x"', "nothing reads alpha"),
        ('attributes: "alpha: real" outputs: "x * alpha"', "no kind is real"),
        ('until: 2 since: 3 outputs: "x"', "lies before since"),
    ],
)
def test_lint_places_a_mistake_in_a_mapping(project, fields, message):
    schema = f'onnxMapping {{ name: "Odd" inputs: "x"\n  {fields} }}'
    project.write("ops.pbtxt", schema)
    problem = project.ndops("lint", "ops.pbtxt", status=1).splitlines()[0]
    assert problem.startswith("ops.pbtxt:2:") and message in problem
    assert problem in project.generate(schema, status=2)


def test_two_mappings_cannot_share_a_version(project):
    mapping = 'onnxMapping {{ name: "Odd" {} inputs: "x" outputs: "x" }}\n'
    project.write("ops.pbtxt", mapping.format("until: 3") + mapping.format("since: 3"))
    assert "version 3 is mapped at ops.pbtxt:1" in project.ndops("lint", "ops.pbtxt", status=1)


def test_a_name_that_passes_to_another_op_counts_as_mended(project):
    named, plain = 'opList {{ name: "{}" onnxName: "Sum" }}', 'opList {{ name: "{}" }}'
    project.write("old.pbtxt", named.format("total") + plain.format("merge"))
    project.write("new.pbtxt", plain.format("total") + named.format("merge"))
    assert "onnxName Sum now finds" in project.ndops("diff", "old.pbtxt", "new.pbtxt")


def test_a_kernel_op_is_exported_as_a_node_of_its_domain_and_imports_as_itself(project):
    project.write(
        "blends.py",
        "def blend(x, others, mask, weights, axes, mode, is_negated, dtype):\n"
        "    y = x + sum(one * weight for one, weight in zip(others, weights, strict=True))\n"
        "    y = -y if is_negated and mode == 'odd' and not axes and mask is None else y\n"
        "    return y.astype(dtype), x\n",
    )
    package = project.load("""
        namespace: "acme" kernelModule: "blends"
        opList {
          name: "blend" onnxName: "com.acme::Blend"
          argDescriptor { name: "x" argType: INPUT_TENSOR shape: "n" }
          argDescriptor { name: "others" argType: INPUT_TENSOR argIndex: 2 isArray: true }
          argDescriptor { name: "mask" argType: INPUT_TENSOR argIndex: 1 argOptional: true }
          argDescriptor { name: "weights" argType: DOUBLE isArray: true }
          argDescriptor { name: "axes" argType: INT64 argIndex: 1 isArray: true }
          argDescriptor { name: "mode" argType: INT64 choice: ["even", "odd"] stringValue: "even" }
          argDescriptor { name: "is_negated" argType: BOOL boolValue: false }
          argDescriptor { name: "dtype" argType: DATA_TYPE dataTypeValue: FLOAT }
          argDescriptor { name: "y" argType: OUTPUT_TENSOR shape: "n" dtypeFrom: "dtype" }
          argDescriptor { name: "same" argType: OUTPUT_TENSOR argIndex: 1 like: "x" }
        }
    """)
    g = Graph()
    x = g.placeholder("x", (None,), np.float32)
    options = {"weights": [0.5, 2.0], "axes": [], "mode": "odd", "is_negated": True}
    package.acme.blend(x, others=[x, x * x], dtype=np.float64, **options).y.rename("y")
    model = g.to_onnx(outputs=["y"])
    onnx.checker.check_model(model, full_check=True)
    assert ("com.acme", "Blend") in {(node.domain, node.op_type) for node in model.graph.node}
    again = Graph.from_onnx(model)
    assert type(again["y"].op) is package.ops.Blend
    wanted = np.float64(-1.5 * X - 2 * X * X)
    np.testing.assert_array_equal(again.run({"x": X})["y"], wanted, strict=True)
