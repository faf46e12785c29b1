import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, legacy, ops
from ndops.testing import check_gradient
from tests.support.draws import Draws

DIFFERENCES = {"axpy": "An `alpha` given as a tensor scales `y`. ND4J then scales by 1."}

REFERENCES = {
    ops.Realdiv: lambda x, y: x / y,
    ops.Truncatediv: lambda x, y: int(int(x) / int(y)),
    ops.Mod: lambda x, y: x % y,
    ops.Reversemod: lambda x, y: math.fmod(int(y), int(x)),
    ops.Reversedivide: lambda x, y: y / x,
    ops.Reversesubtract: lambda x, y: y - x,
    ops.Assign: lambda x, y: y,
}
XS, YS = [-7.25, 1.5, 9.75], [-2.25, 3.5]
WRONG_WHEN_EXTREME = {
    "mod": "ND4J's formula, `x - floor(x / y) * y`, has no digits left once the quotient is huge."
}


def samples():
    for cls in REFERENCES:
        yield cls(np.array(XS)[:, None], np.array(YS))
        yield cls(np.float32(XS), np.float32(2.5))
        yield cls(np.array(YS[::-1]), np.array(YS))
        yield cls(np.int32([7, -7, 2]), np.int32([-3, 4, 9]))
    yield ops.Assign(np.zeros((2, 2), np.int32), np.array([1.5, -2.5]))
    draw = Draws("axpy")
    yield ops.Axpy(*draw.normal(2, 2, 3), 2.5)
    yield ops.Axpy(*draw.normal(2, 4, dtype=np.float32))
    yield ops.Axpy(draw.normal(), draw.normal(), -0.5)


@pytest.mark.parametrize("cls", REFERENCES)
def test_values_are_pythons(cls):
    (result,) = ndops.execute(cls([[x] for x in XS], YS))
    assert_allclose(result, [[REFERENCES[cls](x, y) for y in YS] for x in XS])


def test_a_divisor_whose_whole_part_is_zero_is_refused():
    with pytest.raises(OpError, match="whole part"):
        legacy.truncatediv([3.0], 0.5)


def test_axpy():
    assert legacy.axpy([1.0, 2.0], [10.0, 20.0], -2).tolist() == [-19, -38]
    by_slot = ndops.DynamicCustomOp.builder("axpy").add_inputs([1.0], [10.0], -2.0).build()
    assert ndops.execute(by_slot)[0].tolist() == [-19]
    check_gradient(ops.Axpy([1.0, 2.0], [3.0, -4.0], 0.5), wrt=["x", "y", "alpha"])
    with pytest.raises(OpError, match="must have shape"):
        legacy.axpy([1.0, 2.0], [1.0])
