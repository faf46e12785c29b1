import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, grad, math, ops, value_and_grad
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "reduce_prod_bp": "A factor of 0 gets the product of the others, where ND4J gives NaN.",
    "reduce_norm2_bp": "A vector of zeros gets a gradient of 0, where ND4J gives NaN.",
    "reduce_stdev_bp": "Elements that are all equal get a gradient of 0, where ND4J gives NaN.",
}
CHANGES_NOTHING = {
    f"reduce_{name}_bp.keepdims": "The gradient is taken with or without the kept axes."
    for name in (
        *("dot", "max", "mean", "min", "norm1", "norm2", "norm_max"),
        *("prod", "sqnorm", "stdev", "sum", "variance"),
    )
}


def samples():
    for cls in (
        ops.ReduceSumBp,
        ops.ReduceMeanBp,
        ops.ReduceMaxBp,
        ops.ReduceMinBp,
        ops.ReduceProdBp,
    ):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 3, 2), draw.normal(3), (0, -1))
        yield cls(
            draw.distinct(2, 3, dtype=np.float32),
            draw.normal(2, 1, dtype=np.float32),
            1,
            keepdims=True,
        )
        yield cls(draw.distinct(4), draw.normal())
    yield differs(ops.ReduceProdBp(np.array([2.0, 0, 3]), np.array(1.0)))
    for cls in (
        ops.ReduceNorm1Bp,
        ops.ReduceNorm2Bp,
        ops.ReduceNormMaxBp,
        ops.ReduceSqnormBp,
        ops.ReduceVarianceBp,
        ops.ReduceStdevBp,
    ):
        draw = Draws(cls.op_name)
        yield cls(draw.normal(2, 3, 2), draw.normal(3), (0, -1))
        yield cls(
            draw.normal(2, 3, dtype=np.float32),
            draw.normal(2, 1, dtype=np.float32),
            1,
            keepdims=True,
        )
        yield cls(draw.normal(4), draw.normal())
        if cls in (ops.ReduceVarianceBp, ops.ReduceStdevBp):
            yield cls(draw.normal(3, 2), draw.normal(2), 0, bias_corrected=True)
    draw = Draws("reduce_dot_bp")
    yield ops.ReduceDotBp(*draw.normal(2, 2, 3, 2), draw.normal(3), (0, -1))
    yield ops.ReduceDotBp(
        *draw.normal(2, 2, 3, dtype=np.float32),
        draw.normal(2, 1, dtype=np.float32),
        1,
        keepdims=True,
    )
    yield ops.ReduceDotBp(*draw.normal(2, 4), draw.normal())


def test_each_gradient_reaches_the_elements_that_made_the_result():
    x, incoming = [[1.0, 5.0], [7.0, 7.0]], [2.0, 4.0]
    assert grad.reduce_sum_bp(x, incoming, 1).tolist() == [[2, 2], [4, 4]]
    assert grad.reduce_mean_bp(x, incoming, 0).tolist() == [[1, 2], [1, 2]]
    assert grad.reduce_max_bp(x, incoming, 1).tolist() == [[0, 2], [4, 0]]
    assert grad.reduce_min_bp(x, incoming, 1).tolist() == [[2, 0], [4, 0]]


def test_the_gradient_of_a_product_is_right_at_zeros():
    x = [[2.0, 5.0, 3.0], [2.0, 0.0, 3.0], [0.0, 0.0, 3.0]]
    assert grad.reduce_prod_bp(x, [1.0, 2.0, 3.0], 1).tolist() == [
        [15, 6, 10],
        [0, 12, 0],
        [0, 0, 0],
    ]


@pytest.mark.parametrize("kind", ["norm1", "norm2", "norm_max", "sqnorm", "variance", "stdev"])
def test_gradients_match_finite_differences(kind):
    draw, forward = Draws(kind), getattr(math, f"reduce_{kind}")
    x, incoming = draw.normal(3, 2), draw.normal(2)
    expected = [
        (forward(x + step, 0) - forward(x - step, 0)) @ incoming / 2e-6
        for step in np.eye(6).reshape(6, 3, 2) * 1e-6
    ]
    assert_allclose(getattr(grad, f"reduce_{kind}_bp")(x, incoming, 0).ravel(), expected, atol=1e-6)


def test_roots_of_zero_pass_no_gradient():
    assert grad.reduce_norm2_bp([0.0, 0.0], 1.0).tolist() == [0, 0]
    assert grad.reduce_stdev_bp([0.1, 0.1, 0.1], 1.0).tolist() == [0, 0, 0]


def test_each_side_of_a_dot_product_gets_the_other():
    grad_x, grad_y = grad.reduce_dot_bp([[1.0], [2.0]], [[3.0], [4.0]], [1.0, 10.0], 1)
    assert (grad_x.tolist(), grad_y.tolist()) == ([[3], [40]], [[1], [20]])


def test_the_axis_is_checked_even_for_one_gradient():
    with pytest.raises(OpError, match="axis 2 is out of range"):
        grad.reduce_sum_bp(np.ones(4), 1.0, 2)


@pytest.mark.parametrize("backward", [grad.reduce_variance_bp, grad.reduce_stdev_bp])
def test_equal_elements_pass_no_gradient_to_grad_output(backward):
    x = np.full(3, 0.1)  # whose mean is not quite 0.1
    weighted = value_and_grad(lambda incoming: (backward(x, incoming) * [1, 2, -4]).sum())
    assert weighted(np.array(1.0))[1] == 0
