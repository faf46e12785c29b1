import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import base, grad, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "cumprod_bp": "It is the true gradient, also at a zero. ND4J divides each product by the wrong "
    "factor, so it is right at best where the factors along the axis are all equal.",
}


def samples():
    draw = Draws("cumsum_bp")
    yield ops.CumsumBp(*draw.normal(2, 2, 3))
    yield ops.CumsumBp(*draw.normal(2, 3, 4, dtype=np.float32), 1, exclusive=True)
    yield ops.CumsumBp(*draw.normal(2, 2, 3, 2), (0, 2), exclusive=True, reverse=True)
    draw = Draws("cumprod_bp")
    yield differs(ops.CumprodBp(*draw.positive(2, 2, 3), 1))
    yield ops.CumprodBp(draw.positive(2, 1).repeat(3, 1), draw.normal(2, 3), 1, reverse=True)
    yield ops.CumprodBp(
        np.full(4, 1.5, np.float32), draw.normal(4, dtype=np.float32), 0, exclusive=True
    )
    yield ops.CumprodBp(
        draw.positive(1, 2).repeat(3, 0), draw.normal(3, 2), 0, exclusive=True, reverse=True
    )


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("forward", "backward"), [(base.cumsum, grad.cumsum_bp), (base.cumprod, grad.cumprod_bp)]
)
def test_gradients_match_differences_even_at_zeros(forward, backward, axis, exclusive, reverse):
    x, incoming = Draws("running").normal(2, 2, 7)
    x[0, 3] = x[1, 2] = x[1, 5] = 0
    options = {"axis": axis, "exclusive": exclusive, "reverse": reverse}
    # Both ops are linear in each single element, so a step of 1 is exact.
    expected = [
        np.sum((forward(x + step, **options) - forward(x, **options)) * incoming)
        for step in np.eye(14).reshape(14, 2, 7)
    ]
    assert_allclose(backward(x, incoming, **options).ravel(), expected, atol=1e-12)
