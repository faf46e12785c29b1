import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.slopes import slopes

FORWARD = {
    ops.RealdivBp: legacy.realdiv,
    ops.ModBp: legacy.mod,
    ops.ReversemodBp: legacy.reversemod,
    ops.ReversedivideBp: legacy.reversedivide,
    ops.ReversesubtractBp: legacy.reversesubtract,
    ops.AssignBp: legacy.assign,
}
SCALAR_Y = "ND4J gives a `y` of one element a wrong gradient. ndops gives the true one."
DIFFERENCES = {
    "realdiv_bp": SCALAR_Y,
    "reversedivide_bp": SCALAR_Y,
    "mod_bp": "ND4J gives zeros. ndops gives the true gradients.",
}
ND4J_CANNOT_RUN = {"mod_bp": "ND4J always gives zeros, so no answer agrees."}


def samples():
    for cls in FORWARD:
        draw = Draws(cls.op_name)
        calls = [
            cls(draw.positive(2, 1, 3), draw.positive(4, 1), draw.normal(2, 4, 3)),
            cls(*draw.positive(3, 2, 2, dtype=np.float32)),
            cls(draw.positive(2, 3), draw.positive(3), draw.normal(2, 3)),
        ]
        yield from map(differs, calls[1:]) if cls is ops.ModBp else calls
        scalar_y = cls(draw.positive(3), draw.positive(), draw.normal(3))
        yield differs(scalar_y) if cls.op_name in DIFFERENCES else scalar_y


@pytest.mark.parametrize("cls", FORWARD)
@pytest.mark.parametrize("shapes", [((2, 1, 3), (4, 1)), ((3,), ()), ((), (2,))])
def test_gradients_are_finite_differences(cls, shapes):
    draw = Draws(cls.op_name)
    inputs = [draw.uniform(1, 9, *shape) for shape in shapes]
    incoming = draw.normal(*np.broadcast_shapes(*shapes))
    expected = slopes(FORWARD[cls], inputs, incoming)
    for actual, wanted in zip(ndops.execute(cls(*inputs, incoming)), expected, strict=True):
        assert_allclose(actual, wanted, atol=1e-7, strict=True)
