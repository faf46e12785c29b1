import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import legacy, ops
from tests.support.draws import Draws

ND4J_CANNOT_RUN = {
    "broadcastgradientargs": (
        "ND4J declares this op but has no kernel for it. ndops follows TensorFlow's op of that"
        " name."
    ),
}


def samples():
    yield ops.BroadcastGradientArgs(np.int32([2, 3, 1]), np.int32([3, 4]))
    yield ops.BroadcastGradientArgs(np.int64([1, 5]), np.int64([1, 5]))
    yield ops.BroadcastGradientArgs(np.int64([]), np.int64([2, 2]))
    yield ops.FirasSparse(np.array([[1.5, 9, 3, 9, 1.25, 9], [3.5, 9, -1, 9, 8, 9]]), (3, 1))
    yield ops.FirasSparse(np.float32([[2, 0, -0.5, 0, 2]]), (0, 5, 2))
    yield ops.FirasSparse(np.array([[4.0], [-2.0]]), (4, 4))
    draw = Draws("utilities")
    for x in (draw.normal(2, 3), draw.normal(4, dtype=np.float32), draw.integers(0, 9, 2, 1, 2)):
        yield ops.TestOutputReshape(x)
        yield ops.PrintVariable(x)
        yield ops.TestScalar(x)
    yield ops.PrintVariable(draw.normal(2), "label")


@pytest.mark.parametrize(
    "shapes", [((2, 3, 1), (3, 4)), ((), (2, 2)), ((1, 2), (1, 2)), ((1, 1), (1, 3))]
)
def test_summing_over_the_axes_undoes_broadcasting(shapes):
    grad = np.ones(np.broadcast_shapes(*shapes))
    for shape, axes in zip(shapes, legacy.broadcast_gradient_args(*shapes), strict=True):
        summed = grad.sum(tuple(axes)).reshape(shape)
        assert_array_equal(summed, np.full(shape, grad.size / summed.size))


def test_shapes_that_do_not_broadcast_are_refused():
    with pytest.raises(ndops.OpError, match="do not broadcast"):
        legacy.broadcast_gradient_args([2], [3])


def test_firas_sparse_stops_at_a_negative_key_and_refuses_an_unknown_one():
    assert legacy.firas_sparse([[3.5, 9, 3, 9, -1, 9, 8, 9]], (1, 3)).tolist() == [[0, 6.5]]
    with pytest.raises(ndops.OpError, match="key 8"):
        legacy.firas_sparse([[8, 0]], (1, 3))


def test_a_supplied_output_keeps_its_shape():
    output = np.zeros((2, 2))
    builder = ndops.DynamicCustomOp.builder("test_output_reshape")
    ndops.execute(builder.add_inputs(np.eye(2)).add_outputs(output).build())
    assert output.tolist() == [[1, 0], [0, 1]]


def test_print_variable(capsys):
    legacy.print_variable([1, 2])
    legacy.print_variable(0.5, "loss")
    assert capsys.readouterr().out == "[1 2]\nloss: 0.5\n"


def test_the_scalar_test_op_reads_only_the_first_element():
    assert_array_equal(legacy.test_scalar(np.int8([[3, 9]])), np.int8([[5]]), strict=True)
