import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import OpError, base, ops
from tests.support.draws import Draws

DIFFERENCES = {"Assert": "Every element of the condition is checked. ND4J looks only at the first."}
CHANGES_NOTHING = {
    "check_numerics.message": "It is the text of the error, and the samples raise none."
}


def samples():
    draw = Draws("identity")
    yield ops.Identity(draw.normal(2, 3))
    yield ops.Identity(draw.normal(dtype=np.float32))
    yield ops.Identity(draw.integers(0, 9, 4))
    yield ops.IdentityN([draw.normal(2, 3), draw.normal(2)])
    yield ops.IdentityN([draw.normal(3, dtype=np.float32)])
    yield ops.IdentityN([draw.normal(2), draw.normal(1, 2), draw.normal()])
    yield ops.IdentityN([draw.integers(0, 9, 2), draw.normal(3)])
    # Finite differences would see through stop_gradient, so its floats have a test below.
    yield ops.StopGradient(draw.integers(0, 9, 2, 3))
    yield ops.StopGradient(draw.integers(0, 9, dtype=np.int64))
    yield ops.StopGradient(draw.booleans(4))
    yield ops.AssertTrue(np.array(True))
    yield ops.AssertTrue(np.int32([1, 2]))
    yield ops.AssertTrue(np.float32([[0.5]]))
    draw = Draws("check_numerics")
    yield ops.CheckNumerics(draw.normal(2, 3), "weights")
    yield ops.CheckNumerics(draw.normal(4, dtype=np.float32))
    yield ops.CheckNumerics(draw.normal(), "loss")


@pytest.mark.parametrize("function", [base.identity, base.stop_gradient, base.check_numerics])
def test_values_are_copied(function):
    x = np.float32([1, 2])
    assert_array_equal(function(x), x, strict=True)
    assert not np.shares_memory(function(x), x)


def test_identity_n_keeps_each_dtype():
    assert [output.dtype for output in base.identity_n([np.int8(1), np.float16(2)])] == ["i1", "f2"]


def test_stop_gradient_makes_a_constant():
    graph = ndops.Graph()
    x = graph.placeholder("x", (2,), np.float64)
    gradients = graph.gradients({"x": [2.0, 3.0]}, [x * base.stop_gradient(x)], [x])
    assert_array_equal(gradients["x"], [2, 3])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.assert_true(False), "does not hold"),
        (lambda: base.assert_true([1, 0]), "does not hold"),
        (lambda: base.check_numerics([1, np.nan], "loss"), "loss: x holds nan"),
        (lambda: base.check_numerics(-np.inf), "holds -inf"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
