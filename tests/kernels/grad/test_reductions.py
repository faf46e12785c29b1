import numpy as np

from ndops import grad, ops
from tests.support.draws import Draws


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
