import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import grad, math, ops
from tests.support.draws import Draws
from tests.support.slopes import slopes


def samples():
    for cls in (ops.MergeAddBp, ops.MergeAvgBp, ops.MergeMaxBp):
        draw = Draws(cls.op_name)
        yield cls(list(draw.distinct(3, 2, 3)), draw.normal(2, 3))
        yield cls(list(draw.distinct(2, 4, dtype=np.float32)), draw.normal(4, dtype=np.float32))
        yield cls([draw.normal()], draw.normal())
    yield ops.MergeMaxBp([np.array([1, 2]), np.array([1, 3])], np.array([5, 6]))  # a tie


@pytest.mark.parametrize("name", ["merge_add", "merge_avg", "merge_max"])
def test_gradients_are_finite_differences(name):
    *xs, incoming = Draws(name).distinct(4, 2, 3)
    expected = slopes(lambda *xs: getattr(math, name)(xs), xs, incoming)
    assert_allclose(getattr(grad, f"{name}_bp")(xs, incoming), expected, atol=1e-7)
