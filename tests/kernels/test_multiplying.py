import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import base, math
from tests.support.derivatives import change_of_gradient

PRODUCTS = {
    "reduce_prod": math.reduce_prod,
    "cumprod": lambda x: base.cumprod(x) * [1, -2, 3, 5],
    "exclusive": lambda x: base.cumprod(x, exclusive=True, reverse=True) * [1, -2, 3, 5],
    "segment_prod": lambda x: base.segment_prod(x, [0, 0, 0, 2]),
    "unsorted": lambda x: base.unsorted_segment_prod(x, [1, 0, 1, 1], 3),
    "scatter_mul": lambda x: base.scatter_mul(x[:2], [1, 1], x[2:]),
}


@pytest.mark.parametrize("product", PRODUCTS.values(), ids=PRODUCTS)
def test_second_derivatives_at_any_number_of_zeros(product):
    direction, steps = np.array([1.0, -3, 2, 7]), np.eye(4)
    for kept in itertools.product((0, 1), repeat=4):
        x = np.array([2.0, -0.5, 3, 1.5]) * kept
        # A product is linear in each factor, so differences of any width are exact.
        hessian = [
            [
                (product(x + a + b) - product(x + a) - product(x + b) + product(x)).sum()
                for a in steps
            ]
            for b in steps
        ]
        assert_allclose(change_of_gradient(product, x, direction), hessian @ direction, atol=1e-12)
