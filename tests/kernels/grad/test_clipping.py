import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import grad, math, ops
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.slopes import slopes

DIFFERENCES = {
    "clipbynorm_bp": "Where it scales, ND4J's formula holds only if `grad_output` is the same "
    "throughout a slice. ndops gives the true gradient.",
    "clipbyavgnorm_bp": "Where it scales, ND4J's formula is not the gradient of `clipbyavgnorm`. "
    "ndops gives the true gradient.",
}


def samples():
    for cls in (ops.ClipByNormBp, ops.ClipByAvgNormBp):
        draw = Draws(cls.op_name)
        yield differs(cls(*draw.normal(2, 3, 4), 0.25, axis=1))
        yield cls(*draw.normal(2, 2, 3), 9.0)
        yield cls(*draw.normal(2, 4, dtype=np.float32), 9.0)
        yield cls(*draw.normal(2, 2, 3, 2), 9.0, axis=(0, 2))
    yield ops.ClipByNormBp(Draws("uniform").normal(3, 4), np.full((3, 4), 2.0), 0.5, axis=0)


@pytest.mark.parametrize("name", ["clip_by_norm", "clip_by_avg_norm"])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_gradients_are_finite_differences(name, axis):
    x, incoming = Draws(name).normal(2, 3, 4)
    x[0] = 0
    (expected,) = slopes(lambda x: getattr(math, name)(x, 0.2, axis=axis), [x], incoming)
    assert_allclose(getattr(grad, f"{name}_bp")(x, incoming, 0.2, axis=axis), expected, atol=1e-7)
