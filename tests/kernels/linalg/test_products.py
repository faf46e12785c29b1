import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, linalg, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "batched_gemm": "ND4J reads each matrix's memory by columns or by rows, as the transpose slots "
    "say, so its result depends on the strides. In ndops 1 transposes, and no other code does.",
}
NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["batched_gemm", "matmul", "tensormmul"], "BLAS decides the order of its sums."
)
WRAPS_INTEGERS = {"matmul": "`alpha` is a factor, and integer products wrap, as in NumPy."}
CHANGES_NOTHING = dict.fromkeys(
    ["matmul.beta", "batched_gemm.beta"],
    "It scales the old contents of an output that the builder is given.",
)


def samples():
    draw = Draws("matmul")
    yield ops.Matmul(draw.normal(2, 3), draw.normal(3, 4))
    yield ops.Matmul(
        draw.normal(2, 3, 2, dtype=np.float32),
        draw.normal(2, 4, 3, dtype=np.float32),
        transpose_x=True,
        transpose_y=True,
    )
    yield ops.Matmul(draw.normal(2, 3), draw.normal(3, 4), transpose_result=True, alpha=0.5)
    yield ops.Matmul(draw.normal(3), draw.normal(2, 3), transpose_y=True)
    yield ops.Matmul(draw.normal(3, 2), draw.normal(3), transpose_x=True)
    yield ops.Matmul(draw.normal(3), draw.normal(3))
    yield ops.Matmul(draw.normal(2, 2, 3), draw.normal(3, 2))

    draw = Draws("tensordot")
    yield ops.Tensordot(draw.normal(2, 3, 4), draw.normal(4, 2, 3), (2, 1), (0, 2))
    yield ops.Tensordot(*draw.normal(2, 2, 3, 2, dtype=np.float32), 0, 2)
    yield ops.Tensordot(draw.normal(2, 3), draw.normal(3, 2), (0, 1), (1, 0))
    yield ops.Tensordot(draw.normal(2, 3), draw.normal(3, 2), -1, -2)
    yield ops.Tensordot(draw.normal(2), draw.normal(3), (), ())

    draw = Draws("batched_gemm")
    yield ops.BatchedGemm(list(draw.normal(2, 2, 3)), list(draw.normal(2, 3, 4)))
    yield ops.BatchedGemm(
        *map(list, draw.normal(2, 3, 2, 2, dtype=np.float32)), draw.normal(3, dtype=np.float32)
    )
    yield ops.BatchedGemm(list(draw.normal(2, 3, 2)), list(draw.normal(2, 2, 2)), 0.5, 0.0)
    yield differs(ops.BatchedGemm(*map(list, draw.normal(2, 2, 2, 2)), transpose_x=True))
    yield ops.BatchedGemm(
        [draw.normal(3, 2)], [draw.normal(4, 3)], transpose_x=True, transpose_y=True
    )

    draw = Draws("cross")
    yield ops.Cross(*draw.normal(2, 2, 3))
    yield ops.Cross(*draw.integers(-5, 5, 2, 3))
    yield ops.Cross(*draw.normal(2, 2, 2, 3, dtype=np.float32))
    yield ops.Cross(draw.normal(2, 3), draw.normal(3))


@pytest.mark.parametrize(("tx", "ty", "tz"), list(itertools.product([False, True], repeat=3)))
def test_matmul_matches_einsum(tx, ty, tz):
    x, y = Draws("factors").normal(2, 4, 3, 3)
    formula = f"b{'ki' if tx else 'ik'},b{'jk' if ty else 'kj'}->b{'ji' if tz else 'ij'}"
    result = linalg.matmul(x, y, transpose_x=tx, transpose_y=ty, transpose_result=tz, alpha=2)
    assert_allclose(result, 2 * np.einsum(formula, x, y))


def test_beta_keeps_some_of_a_supplied_output():
    output = np.full((2, 2), 10.0)
    builder = (
        ndops.DynamicCustomOp.builder("mmul").add_inputs(np.eye(2), np.eye(2)).add_outputs(output)
    )
    ndops.execute(builder.add_floating_point_arguments(1, 0.5).build())
    assert output.tolist() == [[6, 5], [5, 6]]


def test_matmul_names_the_shapes_that_do_not_fit():
    with pytest.raises(OpError, match=r"matmul: .*3 and 4.*x=float64\[2, 3\], y=float64\[4, 5\]"):
        linalg.matmul(np.ones((2, 3)), np.ones((4, 5)))


def test_tensordot_matches_einsum_and_has_a_second_derivative():
    x, y = Draws("x").normal(2, 3, 4), Draws("y").normal(4, 5, 2)
    assert_allclose(linalg.tensordot(x, y, (-1, 0), (0, 2)), np.einsum("abc,cda->bd", x, y))
    check_gradient(ops.Tensordot(x, y, (-1, 0), (0, 2)), order=2)


def test_batched_gemm_scales_each_product():
    xs, ys = Draws("pairs").normal(2, 2, 4, 3)
    result = linalg.batched_gemm(list(xs), list(ys), [2, -1], transpose_x=True)
    assert_allclose(result, np.einsum("b,bki,bkj->bij", [2, -1], xs, ys))


def test_batched_gemm_adds_to_a_supplied_output():
    output = np.full((1, 1), 10.0)
    builder = ndops.DynamicCustomOp.builder("batched_gemm").add_outputs(output)
    builder.add_inputs(*map(np.array, ([2.0], [0.5], [[3.0]], [[4.0]])))
    ndops.execute(builder.add_integer_arguments(0, 0, *[1] * 7).build())
    assert output.tolist() == [[29]]


def test_cross_gives_the_triple_product():
    vectors = Draws("vectors").normal(4, 3, 3)
    x, y, z = vectors.transpose(1, 0, 2)
    assert_allclose(np.sum(linalg.cross(x, y) * z, -1), np.linalg.det(vectors))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: linalg.tensordot(x, x, 0, 1), "axis 0 of x and axis 1 of y"),
        (lambda x: linalg.tensordot(x, x, (0, -2), (0, 1)), "one axis twice"),
        (lambda x: linalg.tensordot(x, x, (0, 1), 0), "lengths of x_axes"),
        (lambda x: linalg.batched_gemm([x], [x]), "columns of xs"),
        (lambda x: linalg.batched_gemm([x, x], [x.T]), "lengths of xs"),
        (lambda x: linalg.batched_gemm([x], [x.T], [1, 2]), "alpha must hold"),
        (lambda x: ops.BatchedGemm([x], [x.T, x.T]).i_args, "lengths of xs"),
        (lambda x: ops.BatchedGemm([], []).i_args, "at least one pair"),
        (lambda x: linalg.cross(x.T, x.T), 'must have shape "... 3"'),
    ],
)
def test_misfits_are_refused(call, words):
    with pytest.raises(OpError, match=words):
        call(np.ones((2, 3)))
