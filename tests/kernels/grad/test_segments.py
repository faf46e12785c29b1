import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, base, grad, op_class, ops
from tests.support.draws import Draws
from tests.support.samples import differs

KINDS = ("sum", "mean", "prod", "max", "min")
DIFFERENCES = {
    **dict.fromkeys(
        ("segment_prod_bp", "unsorted_segment_prod_bp"),
        "A factor of 0 gets the product of the others. ND4J divides by it, and gives NaN.",
    ),
    **dict.fromkeys(
        ("segment_max_bp", "segment_min_bp", "unsorted_segment_max_bp", "unsorted_segment_min_bp"),
        "Only elements that equal the extreme get its gradient. ND4J also gives it to those "
        "within 1e-5 or 1e-6, however small the values are.",
    ),
}


def samples():
    for kind in KINDS:
        cls, draw = op_class(f"segment_{kind}_bp"), Draws(kind)
        yield cls(draw.distinct(4, 2), np.int32([0, 0, 1, 1]), draw.normal(2, 2))
        yield cls(
            draw.distinct(5, dtype=np.float32),
            np.int64([0, 0, 2, 2, 3]),
            draw.normal(4, dtype=np.float32),
        )
        yield cls(draw.distinct(3, 2, 2), np.int32([0, 1, 1]), draw.normal(2, 2, 2))
    for kind in (*KINDS, "sqrt_n"):
        cls, draw = op_class(f"unsorted_segment_{kind}_bp"), Draws(kind)
        yield cls(draw.distinct(4, 2), np.int32([1, 0, 1, 1]), draw.normal(2, 2), 2)
        yield cls(
            draw.distinct(5, dtype=np.float32),
            np.int64([2, 0, 3, 2, 0]),
            draw.normal(4, dtype=np.float32),
            4,
        )
        yield cls(draw.distinct(3, 2, 2), np.int32([1, 0, 1]), draw.normal(2, 2, 2), 2)
    with_zero = np.array([2.0, 0, 3]), np.int32([0, 0, 0]), np.ones(1)
    yield differs(ops.SegmentProdBp(*with_zero))
    yield differs(ops.UnsortedSegmentProdBp(*with_zero, 1))


@pytest.mark.parametrize(
    "name",
    [
        *(f"segment_{kind}" for kind in KINDS),
        *(f"unsorted_segment_{kind}" for kind in (*KINDS, "sqrt_n")),
    ],
)
def test_gradients_match_finite_differences(name):
    draw = Draws(name)
    x, incoming = draw.distinct(6), draw.normal(4)
    ids, count = ([3, 0, 1, 3, 1, 3], [4]) if "unsorted" in name else ([0, 1, 1, 3, 3, 3], [])
    forward = getattr(base, name)
    expected = [
        (forward(x + step, ids, *count) - forward(x - step, ids, *count)) @ incoming / 2e-6
        for step in np.eye(6) * 1e-6
    ]
    assert_allclose(
        getattr(grad, f"{name}_bp")(x, ids, incoming, *count).grad_x, expected, atol=1e-6
    )


def test_the_gradient_of_a_product_is_right_at_zeros():
    found = grad.segment_prod_bp([2.0, 0, 3, 0, 0, 5], [0, 0, 0, 1, 1, 1], [2.0, 1.0])
    assert found.grad_x.tolist() == [0, 12, 0, 0, 0, 0]


def test_ties_all_get_the_gradient_and_near_ties_do_not():
    assert grad.segment_max_bp([2e-8, 1e-8, 2e-8], [0, 0, 0], [5.0]).grad_x.tolist() == [5, 0, 5]


def test_the_incoming_gradient_needs_a_row_for_each_segment():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.unsorted_segment_sum_bp([1.0, 2.0], [0, 1], [1.0, 1.0], 3)
