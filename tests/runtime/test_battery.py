"""`check_op` catches each kind of fault, and names it."""

import numpy as np
import pytest

import ndops
from ndops_runtime.api.testing import check_op
from tests.support.schemas import OUT, X, arg, op

MATRIX = np.array([[-1.0, 0.5, 2.0], [3.0, -0.25, 1.5]])
DOUBLE = op("f", 'shapeRule: "same"', arg("x", "INPUT_TENSOR", 0, 'gradient: "2 * grad"'), OUT)


def call_of(project, kernels, schema=DOUBLE, x=MATRIX):
    project.write("k.py", f"import numpy as np\nfrom ndops import TensorSpec\n{kernels}\n")
    return project.load(f'kernelModule: "k"\n{schema}').ops.F(x)


FAULTS = {
    r"\[inputs\] it writes to its input x": "np.multiply(x, 2, out=x)",
    r"\[inputs\] NameError": "twice(x)",
    r"\[forms\] run a second time": "2 * x + np.random.default_rng().random()",
    r"\[specs\] output 0 has shape \(6,\), but the shape rule says \(2, 3\)": "2 * x.ravel()",
    r"\[specs\] on float32 inputs, .*float64": "x * np.full(1, 2.0)",
    r"\[strides\] .* at \(0, 1\) is 6.0, not 1.0": "2 * x.ravel('K').reshape(x.shape)",
    r"\[empty\] .*cannot reshape": "2 * x.reshape(len(x), -1)",
    r"\[empty\] .*out of bounds": "2 * x + 0 * x[0]",
    r"\[empty\] .*has shape \(0,\)": "2 * x if x.size else x.ravel()",
    r"\[gradient\] .*central differences": "3 * x",
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_kernel_is_caught(project, words):
    x = MATRIX.copy()
    with pytest.raises(AssertionError, match=words):
        check_op(call_of(project, f"def f(x): return {FAULTS[words]}", x=x))
    np.testing.assert_array_equal(x, MATRIX)


def test_a_sound_op_passes_and_may_refuse_empty_inputs(project):
    kernel = "def f(x):\n  if not x.size:\n    raise ValueError('x is empty')\n  return 2 * x"
    check_op(call_of(project, kernel), strict=True)


def test_a_shape_rule_must_take_free_sizes(project):
    kernels = (
        "def f(x): return np.concatenate([x, x])\n"
        "def f_specs(x): return TensorSpec((2 * x.shape[0], 3), x.dtype)"
    )
    call = call_of(project, kernels, op("f", X, OUT))
    with pytest.raises(AssertionError, match=r"\[graph\] in a graph with a free first axis"):
        check_op(call)
    check_op(call, skip=["graph"])
    with pytest.raises(ValueError, match="no check 'graphs'"):
        check_op(call, skip=["graphs"])


@pytest.mark.parametrize(
    ("fields", "words"), [("", "no shape rule"), ('shapeRule: "same"', "no gradient for x")]
)
def test_only_a_strict_check_demands_what_the_schema_leaves_out(project, fields, words):
    call = call_of(project, "def f(x): return 2 * x", op("f", fields, X, OUT))
    check_op(call)
    with pytest.raises(AssertionError, match=words):
        check_op(call, strict=True)


def test_a_kink_fails_only_a_strict_check():
    call = ndops.ops.Relu(np.array([-1.0, 0.0, 2.0]))
    check_op(call)
    with pytest.raises(AssertionError, match=r"at \(1,\)"):
        check_op(call, strict=True)


def test_a_subclass_is_checked_as_itself():
    class Doubled(ndops.ops.Tanh, custom_id="tests.battery.Doubled"):
        def compute(self, x):
            return 2 * np.tanh(x)

        def do_diff(self, grads):
            return {"x": grads[0]}

    with pytest.raises(AssertionError, match=r"fails:\n  \[gradient\]"):
        check_op(Doubled(MATRIX))
