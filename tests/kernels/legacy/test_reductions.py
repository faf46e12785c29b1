import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {
    "norm": "The result has the dtype of `x`. With no axes, ND4J's is always float32.",
    "equals_with_eps": "`eps` also holds when axes are given. ND4J then ignores it.",
}


def samples():
    for cls in (ops.Amax, ops.Asum, ops.LegacyNormMax, ops.Var, ops.Std):
        draw = Draws(cls.op_name)
        yield cls(draw.normal(2, 3, 2), (0, -1))
        yield cls(draw.normal(2, 3, dtype=np.float32), 1, keepdims=True)
        yield cls(draw.normal(4))
    for cls in (ops.Amax, ops.Asum):
        yield cls(np.int32([[1, -5], [3, 2]]), 0)
    for cls in (ops.Var, ops.Std):
        yield cls(Draws("sample").normal(3, 2), 0, bias_corrected=True)
    draw = Draws("norm")
    yield ops.Norm(draw.normal(2, 3, 2), "frobenius", (0, 2))
    yield ops.Norm(draw.normal(2, 3, dtype=np.float32), "euclidean")
    yield ops.Norm(draw.normal(2, 3), "l1", 1)
    yield ops.Norm(draw.normal(2, 3, 2), "l2", 1)
    yield ops.Norm(draw.normal(3, 2, dtype=np.float32), "max", 0)
    yield differs(ops.Norm(draw.normal(4), "l2"))
    x, y = np.array([[1, 2, 100], [0, 5, 6.0]]), np.array([[1.5, 2, 104], [0.05, 7, 9]])
    yield ops.EqualsWithEps(x, y, eps=0.1)
    yield differs(ops.EqualsWithEps(np.float32(x), np.float32(y), 1, eps=0.1, keepdims=True))
    yield ops.EqualsWithEps(np.float32(x), np.float32(y), eps=0.3)
    yield ops.EqualsWithEps(x, y + 1, 0)
    yield ops.EqualsWithEps(x.ravel(), y.ravel(), eps=0.2)


def test_the_twins_are_numpys():
    x = Draws("twins").integers(-9, 9, 3, 4, dtype=np.int16)
    assert_array_equal(legacy.amax(x, 0), abs(x).max(0), strict=True)
    assert_array_equal(legacy.asum(x, 1), abs(x).sum(1), strict=True)
    assert_array_equal(legacy.reduce_normmax(x), np.float64(abs(x).max()), strict=True)
    assert_allclose(legacy.var(x, 0), x.var(0), rtol=1e-6)
    assert_allclose(legacy.std(x, 1, bias_corrected=True), x.std(1, ddof=1), rtol=1e-6)


@pytest.mark.parametrize(
    ("mode", "order"), [("frobenius", 2), ("euclidean", 2), ("l1", 1), ("l2", 2), ("max", np.inf)]
)
def test_norm_is_numpys(mode, order):
    x = Draws("normed").normal(2, 3, 4)
    assert_allclose(legacy.norm(x, mode, (0, 2)), np.linalg.vector_norm(x, axis=(0, 2), ord=order))


def test_the_frobenius_norm_needs_two_axes():
    with pytest.raises(OpError, match=r"frobenius.* == 2"):
        legacy.norm([1.0, 2.0], "frobenius")


def test_equals_with_eps_counts_what_is_not_close():
    x = [[0.0], [100.0], [1.0], [np.inf], [np.inf], [np.nan]]
    y = [[0.05], [105.0], [1.2], [np.inf], [1.0], [np.nan]]
    assert legacy.equals_with_eps(x, y, 1, eps=0.1).tolist() == [0, 0, 1, 0, 1, 1]
