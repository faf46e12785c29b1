"""Op objects, the builder, and what every call promises."""

import copy
import pickle

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import DynamicCustomOp, OpError, base, math, nn, ops

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_an_op_describes_one_call():
    op = ops.Roll(X, shift=2)
    assert op.arguments == {"x": X, "shift": 2, "axis": None}
    assert repr(op) == "Roll(x=float32[2, 3], shift=2)"
    assert (op.inputs, op.i_args, op.t_args, op.b_args, op.d_args, op.s_args) == (
        (X,),
        (2,),
        (),
        (),
        (),
        (),
    )
    assert (op.op_name, op.namespace, op.function_name, op.tensorflow_names) == (
        "roll",
        "base",
        "roll",
        ("Roll",),
    )
    assert op.output_specs() == (ndops.TensorSpec((2, 3), np.float32),)
    assert_array_equal(ndops.execute(op), [np.roll(X, 2)])


def test_an_op_is_immutable_and_can_be_copied():
    op = ops.Roll(X, shift=2)
    op.arguments["shift"] = 5
    with pytest.raises(AttributeError):
        op.shift = 5
    assert (op.replace(shift=3).i_args, op.i_args) == ((3,), (2,))
    assert repr(pickle.loads(pickle.dumps(op))) == repr(copy.deepcopy(op)) == repr(op)
    with pytest.raises(OpError, match="no parameter 'by'"):
        op.replace(by=1)


def test_ops_are_found_by_any_of_their_names():
    assert ndops.op_class("mmul") is ndops.op_class(onnx="MatMul") is ops.Matmul
    assert (
        ndops.op_class(tensorflow="Conv2D")
        is ndops.op_class(onnx="Conv")
        is ndops.op_class("conv2d")
    )
    assert "roll" in ndops.op_names() and "mmul" not in ndops.op_names()
    with pytest.raises(KeyError, match="did you mean 'roll'"):
        ndops.op_class("rol")
    with pytest.raises(KeyError, match="ONNX"):
        ndops.op_class(onnx="Absent")


def test_the_builder_is_as_lenient_as_nd4j():
    def built(name, *inputs, i_args=()):
        return (
            DynamicCustomOp.builder(name).add_inputs(*inputs).add_integer_arguments(*i_args).build()
        )

    assert built("roll", X, i_args=[2]).arguments == {"x": X, "shift": 2, "axis": None}
    assert built("tanh", X, X, i_args=[1, 2]).inputs == (X,)
    assert built("top_k", X, np.float32([[2, 9]])).arguments["k"] == 2
    assert built("reduce_sum", X, i_args=[2147483647]).arguments["axis"] is None
    assert ndops.execute(built("gather", X, np.float32(1)))[0].tolist() == [3, 4, 5]
    with pytest.raises(OpError, match=r"add: y is missing \(input 1\)"):
        built("add", X)
    with pytest.raises(OpError, match=r"0 \(constant\).* not 7"):
        built("pad", X, [[0, 0]] * 2, i_args=[7])
    with pytest.raises(OpError, match="iArg 0: expected an integer"):
        built("roll", X, i_args=[1.5])


def test_execute_fills_supplied_outputs():
    output, x = np.zeros((2, 3), np.int32), X.copy()
    (result,) = ndops.execute(
        DynamicCustomOp.builder("add").add_inputs(x, 1).add_outputs(output).build()
    )
    assert result is output and output.tolist() == (X + 1).tolist()
    ndops.execute(DynamicCustomOp.builder("add").add_inputs(x, x).call_inplace(True).build())
    assert_array_equal(x, 2 * X)
    with pytest.raises(OpError, match=r"shape \(2, 3\), but the output given has \(3, 2\)"):
        ndops.execute(DynamicCustomOp.builder("add").add_inputs(x, x).add_outputs(output.T).build())


@pytest.mark.parametrize(
    ("x", "y", "dtype"),
    [
        (np.float32([1]), 2.5, np.float32),
        ([2.5], np.float16([1]), np.float16),
        (np.float32([1]), np.float64([1]), np.float64),
        (np.float64(1), np.float32([1]), np.float64),
        (np.int64([1]), np.float16([1]), np.float16),
        (np.array([True]), np.int8([1]), np.int8),
        (np.int8([1]), 2, np.int8),
        (np.int32([1]), 0.5, np.float64),
        (np.ones(1, ml_dtypes.bfloat16), 2.0, ml_dtypes.bfloat16),
        (np.ones(1, ">f4"), 2, np.float32),
    ],
)
def test_the_dtype_rule(x, y, dtype):
    op = ops.Add(x, y)
    assert math.add(x, y).dtype == ndops.execute(op)[0].dtype == op.output_specs()[0].dtype == dtype


def test_anything_like_an_array_goes_in_and_an_ndarray_comes_out():
    class Wrapped:
        def __array__(self, dtype=None, copy=None):
            return X

    assert_array_equal(math.add(Wrapped(), 1), X + 1, strict=True)
    assert {
        type(result) for result in (math.add(1, 2), math.reduce_sum(X), base.gather([1], 0))
    } == {np.ndarray}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: math.add(X, X.T), r"add: shapes \(2, 3\) and \(3, 2\) do not broadcast"),
        (lambda: math.add(X, None), "add: argument y: expected a value"),
        (lambda: math.add(X, "a"), "add: arguments x and y: cannot combine"),
        (lambda: math.add(np.uint8([1]), 300), "add: arguments x and y: .*300"),
        (lambda: math.exp([[1], [2, 3]]), "exp: argument x: "),
        (lambda: math.exp({}), "exp: argument x: expected numbers"),
        (lambda: math.reduce_sum(X, 2), r"reduce_sum: axis 2 is out of range.*x=float32\[2, 3\]"),
        (lambda: math.reduce_sum(X, keepdims="no"), "argument keepdims: expected True or False"),
        (lambda: base.roll(X, 1.5), "roll: argument shift: expected an integer, got 1.5"),
        (lambda: nn.softmax(np.int32([1])), "softmax: argument x: expected floats, got int32"),
    ],
)
def test_a_bad_call_names_the_op_and_the_argument(call, words):
    with pytest.raises(OpError, match=words):
        call()


def test_a_true_infinity_follows_the_callers_errstate():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        math.divide(1.0, 0.0)
    with np.errstate(divide="ignore"):
        assert math.divide(1.0, 0.0) == np.inf


def test_using_ops_imports_nothing_heavy(project):
    heavy = "{'google', 'jinja2', 'black', 'scipy', 'ml_dtypes', 'ndops_codegen'}"
    script = (
        f"import sys; from ndops import math; math.add(1, 2); print({heavy} & set(sys.modules))"
    )
    assert project.python("-c", script).stdout == "set()\n"


def test_generating_imports_neither_the_runtime_nor_generated_code(project):
    run = "from ndops_codegen.commands.cli import main; main(['generate', '-o', 'pkg'])"
    outcome = project.python(
        "-c", f"import sys; sys.modules.update(ndops=None, ndops_runtime=None); {run}"
    )
    assert outcome.returncode == 0, outcome.stderr
    assert project.load().base.roll([1, 2], 1).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("guess", "ending"),
    [
        ("mean", "; did you mean math.reduce_mean?"),
        ("mmul", "; did you mean linalg.matmul?"),
        ("softmax", "; did you mean nn.softmax?"),
        ("lstmLayer", "; did you mean rnn.lstm_layer?"),
        ("nonesuch", "has no attribute 'nonesuch'"),
    ],
)
def test_a_guessed_name_leads_to_the_function(guess, ending):
    with pytest.raises(AttributeError) as refusal:
        getattr(math, guess)
    assert str(refusal.value).endswith(ending)


def test_booleans_in_arithmetic():
    flags = np.array([True, False])
    assert_array_equal(math.neg(flags), flags, strict=True)
    assert ndops.legacy.add_scalar(flags, 0.5).tolist() == [1.5, 0.5]
    for refused, words in (
        (lambda: math.reciprocal(flags), "zero"),
        (lambda: base.onehot(flags, 2), "expected indices, got bool"),
        (lambda: math.neg(["a"]), "expected numbers or booleans, got str"),
    ):
        with pytest.raises(OpError, match=words):
            refused()
