"""Ops that a schema defines in terms of other ops."""

import sys

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from tests.support.schemas import OUT, X, arg, op, quoted

SAMPLE = np.array([[1.0, -2.0, 3.0], [0.5, 4.0, -1.0]])


def defined(name, formula, index=0, more=""):
    return arg(name, "OUTPUT_TENSOR", index, f"definition: {quoted(formula)} {more}")


RMS_NORM = op(
    "rms_norm",
    X,
    arg("gain", "INPUT_TENSOR", 1),
    arg("epsilon", "DOUBLE", 0, "doubleValue: 1e-6"),
    defined("y", "x * rsqrt(reduce_mean(square(x), axis=-1, keepdims=True) + epsilon) * gain"),
)


def rms_norm(x, gain):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * gain


@pytest.mark.parametrize("top", ["", 'kernelModule: "absent"', 'kernelModule: "others"'])
def test_a_definition_stands_in_for_the_kernel(project, top):
    project.write("others.py", "def other(x):\n    return x\n")
    package = project.load(top + RMS_NORM)
    assert_allclose(package.base.rms_norm(SAMPLE, 2), rms_norm(SAMPLE, 2))
    assert_allclose(ndops.execute(package.ops.RmsNorm(SAMPLE, 2))[0], rms_norm(SAMPLE, 2))
    assert package.base.rms_norm(np.float32(SAMPLE), 2.0).dtype == np.float32
    with pytest.raises(ndops.OpError, match=r"^rms_norm: multiply"):
        package.base.rms_norm(SAMPLE, [1, 2])
    with pytest.raises(ndops.OpError, match=r"^rms_norm: multiply"):
        package.base.rms_norm(ndops.Graph().constant("x", SAMPLE), [1, 2])


def test_an_error_in_a_call_on_arrays_describes_arrays(project):
    with pytest.raises(ndops.OpError, match=r"^rms_norm: multiply.*x=float64\[2, 3\]"):
        project.load(RMS_NORM).base.rms_norm(SAMPLE, [1, 2])


def test_a_kernel_comes_before_the_definition(project):
    project.write("kernels.py", "def rms_norm(x, gain, epsilon):\n    return x + gain\n")
    package = project.load('kernelModule: "kernels"' + RMS_NORM)
    assert package.base.rms_norm(1.0, 2.0) == ndops.execute(package.ops.RmsNorm(1.0, 2.0))[0] == 3


def test_a_defined_op_is_not_linked_to_its_namesake(project):
    assert project.load(op("tanh", X, defined("y", "x + 1"))).base.tanh(1) == 2


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "//", "%", "**", "@", "<", ">="])
def test_an_operator_gives_on_arrays_what_it_gives_in_a_graph(project, symbol):
    formula = f"-a {symbol} b"
    inputs = arg("a", "INPUT_TENSOR") + arg("b", "INPUT_TENSOR", 1)
    function = project.load(op("f", inputs, defined("y", formula))).base.f
    values = {"a": np.int32([[7, -3], [2, 5]]), "b": np.int64([[2, 2], [3, 1]])}
    graph = ndops.Graph()
    y = eval(formula, {name: graph.constant(name, value) for name, value in values.items()})
    assert_array_equal(function(**values), graph.run({}, y)[y.name], strict=True)


def test_several_outputs_may_build_on_each_other_or_be_absent(project):
    schema = op(
        "stats",
        X,
        arg("withBest", "BOOL", 0, "boolValue: false"),
        defined("mean", "reduce_mean(x)"),
        defined("x", "x - mean", 1),
        defined("best", "top_k(x, k=1)[1]", 2, 'presentIf: "withBest"'),
    )
    stats = project.load(schema).base.stats
    assert (stats([1.0, 5.0]).x.tolist(), stats([1.0, 5.0]).best) == ([-2, 2], None)
    assert stats([1.0, 5.0], with_best=True).best.tolist() == [1]


def test_a_definition_calls_the_schemas_own_ops(project):
    twice = op("twice", 'namespace: "other"', X, defined("y", "2 * x"))
    assert project.load(twice + op("f", X, defined("y", "twice(twice(x))"))).base.f(3) == 12


def test_effects_and_draws_pass_to_the_op_that_is_defined_by_them(project):
    package = project.load(
        op("guarded", X, defined("y", "check_numerics(x)"))
        + op("noisy", X, defined("y", "dropout(x, 0.5)"))
        + op("outer", X, defined("y", "noisy(x)"))
        + op("loud", "effects: true", X)
        + RMS_NORM
    )
    loud = [name for name in package.op_names() if package.op_class(name).descriptor.has_effects]
    assert loud == ["guarded", "loud"]
    drawing = [name for name in package.op_names() if package.op_class(name).descriptor.is_random]
    assert drawing == ["noisy", "outer"]


@pytest.mark.parametrize(
    "schema, message",
    [
        (op("f", X, defined("y", "f(x)")), "4:64: error: f: its definition goes in a circle"),
        (
            op("f", X, defined("y", "g(x)")) + op("g", X, defined("y", "1 + f(x)")),
            "f calls g calls f",
        ),
        (op("f", X, defined("y", "grad * x")), "grad is no argument"),
        (op("f", X, defined("y", "y")), "y is no argument"),
        (op("f", X, defined("y", "x.real")), "is not allowed"),
        (op("f", X, defined("y", "x"), arg("z", "OUTPUT_TENSOR", 1)), "but not z"),
        (op("f", arg("x", "INPUT_TENSOR", 0, 'definition: "1"')), "definition is for an output"),
        (op("f", 'definitionFunction: "g"', X), "needs a kernelModule"),
    ],
)
def test_a_bad_definition_is_a_located_error(project, schema, message):
    assert message in project.generate(schema, status=2)


def test_a_defined_op_is_one_node_with_specs_and_gradients(project):
    package = project.load(RMS_NORM)
    graph = ndops.Graph()
    y = package.base.rms_norm(graph.placeholder("x", (None, 3), np.float32), [1.0, 2.0, 3.0])
    assert (type(y.op), y.shape, y.dtype) == (package.ops.RmsNorm, (None, 3), np.float32)
    package.testing.check_op(package.ops.RmsNorm(SAMPLE, np.array([1.0, 2.0, 3.0])))


def test_a_function_may_define_an_op_and_is_imported_late(project):
    project.write("late.py", "import ndops\ndef total(x):\n    return ndops.math.reduce_sum(x * x)")
    top = 'kernelModule: "late" definitionFunction: "total"'
    package = project.load(op("f", top, X, arg("k", "INT64", 0, "int64Value: 1"), OUT))
    call = package.ops.F(SAMPLE)
    assert "late" not in sys.modules
    assert package.base.f(SAMPLE) == (SAMPLE**2).sum()
    package.testing.check_op(call)


def test_java_and_onnx_are_given_the_definition(project):
    package, graph = project.load(RMS_NORM), ndops.Graph()
    package.base.rms_norm(graph.placeholder("x", (None, 3), np.float32), 2.0).rename("y")
    graph.save("model.fb", java="strict")
    assert type(ndops.Graph.load("model.fb")["y"].op) is package.ops.RmsNorm
    session = onnxruntime.InferenceSession(graph.to_onnx(outputs=["y"]).SerializeToString())
    (result,) = session.run(None, {"x": np.float32(SAMPLE)})
    assert_allclose(result, rms_norm(SAMPLE, 2), rtol=1e-5)
