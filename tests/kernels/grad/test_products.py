import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, grad, linalg, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "matmul_bp": "For the product of two vectors, ND4J uses the sum of the other vector in place "
    "of each of its elements. ndops gives the true gradient.",
    "tensormmul_bp": "ND4J misplaces elements when the summed axes are not listed in rising "
    "order. ndops gives the true gradient.",
}
ND4J_CANNOT_RUN = {"batched_gemm_bp": "ND4J added it after release 1.0.0-M2.1."}
NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["batched_gemm_bp", "matmul_bp", "tensormmul_bp"], "BLAS decides the order of its sums."
)

CHANGES_NOTHING = {"matmul_bp.beta": "It scales an output's old contents, which have no gradient."}


def samples():
    draw = Draws("matmul_bp")
    yield ops.MatmulBp(draw.normal(2, 3), draw.normal(3, 4), draw.normal(2, 4))
    yield ops.MatmulBp(
        *draw.normal(3, 2, 2, 2, dtype=np.float32), transpose_x=True, transpose_y=True
    )
    yield ops.MatmulBp(
        draw.normal(2, 3), draw.normal(3, 4), draw.normal(4, 2), transpose_result=True, alpha=0.5
    )
    yield differs(ops.MatmulBp(draw.normal(3), draw.normal(3), draw.normal()))
    yield ops.MatmulBp(draw.normal(2, 2, 3), draw.normal(3), draw.normal(2, 2))
    yield ops.MatmulBp(draw.normal(3), draw.normal(2, 3), draw.normal(2), transpose_y=True)

    draw = Draws("tensordot_bp")
    yield ops.TensordotBp(draw.normal(2, 3), draw.normal(3, 4), draw.normal(2, 4), 1, 0)
    yield ops.TensordotBp(
        *draw.normal(2, 2, 2, 3, dtype=np.float32),
        draw.normal(2, 2, dtype=np.float32),
        (1, 2),
        (1, 2),
    )
    yield ops.TensordotBp(*draw.normal(2, 2, 3), draw.normal(), (0, 1), (0, 1))
    yield differs(
        ops.TensordotBp(
            draw.normal(2, 3, 4), draw.normal(4, 2, 3), draw.normal(2, 2), (2, 1), (0, 2)
        )
    )
    yield differs(ops.TensordotBp(*draw.normal(2, 2, 2), draw.normal(), (0, 1), (1, 0)))

    draw = Draws("batched_gemm_bp")
    yield ops.BatchedGemmBp(*map(list, draw.normal(3, 2, 2, 2)))
    yield ops.BatchedGemmBp(*map(list, draw.normal(3, 1, 3, 3, dtype=np.float32)), transpose_y=True)
    yield ops.BatchedGemmBp(
        list(draw.normal(2, 3, 2)),
        list(draw.normal(2, 3, 1)),
        list(draw.normal(2, 2, 1)),
        draw.normal(2),
        transpose_x=True,
    )


@pytest.mark.parametrize(
    "op", [op for op in samples() if op.op_name != "batched_gemm_bp"], ids=lambda op: op.op_name
)
def test_each_element_is_the_response_to_a_unit_factor(op):
    """A product is linear in each factor, so the differences are exact."""
    name, options = op.function_name, dict(op.arguments)
    found = getattr(grad, name)(**options)
    weights, forward = options.pop("grad_output"), getattr(linalg, name.removesuffix("_bp"))
    for factor, gradient in zip("xy", found, strict=True):
        units = np.eye(gradient.size).reshape(-1, *options[factor].shape)
        expected = [np.sum(forward(**options | {factor: unit}) * weights) for unit in units]
        assert_allclose(gradient.ravel(), expected, atol=1e-5)


def test_batched_gemm_bp_lists_the_factors_first():
    xs, ys, grads = Draws("pairs").normal(3, 2, 3, 3)
    alpha = np.array([2.0, -1.0])
    of_alpha, of_beta, *rest = grad.batched_gemm_bp(list(xs), list(ys), list(grads), alpha)
    assert_allclose([of_alpha, of_beta], [np.einsum("bik,bkj,bij->b", xs, ys, grads), [0, 0]])
    assert_allclose(rest[:2], np.einsum("b,bkj,bij->bik", alpha, ys, grads))
    assert_allclose(rest[2:], np.einsum("b,bik,bij->bkj", alpha, xs, grads))


def test_the_gradient_is_one_number_or_fits_the_product():
    x = np.arange(6.0).reshape(2, 3)
    assert_allclose(grad.matmul_bp(x, x.T, 2.0).grad_x, np.full((2, 2), 2) @ x)
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.matmul_bp(x, x.T, x)
