import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, linalg, ops
from tests.support.draws import Draws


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
