import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("cumsum")
    yield ops.Cumsum(draw.normal(2, 3))
    yield ops.Cumsum(draw.normal(3, 4, dtype=np.float32), -1, exclusive=True)
    yield ops.Cumsum(draw.normal(2, 3, 2), (0, 2), exclusive=True, reverse=True)
    draw = Draws("cumprod")
    yield ops.Cumprod(draw.normal(2, 3))
    yield ops.Cumprod(draw.normal(3, 4, dtype=np.float32), -1, exclusive=True)
    yield ops.Cumprod(draw.normal(2, 3, 2), (0, 2), exclusive=True, reverse=True)
    yield ops.Cumprod(np.array([2.0, 0, 3, 4]), 0, reverse=True)


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
def test_cumsum_matches_a_loop(exclusive, reverse):
    x = Draws("terms").integers(0, 9, 4, 3)
    expected = [
        (x[at + exclusive :] if reverse else x[: at + 1 - exclusive]).sum(0) for at in range(4)
    ]
    assert_array_equal(base.cumsum(x, 0, exclusive=exclusive, reverse=reverse), expected)


def test_cumsum_over_all_axes_keeps_the_shape():
    assert_array_equal(
        base.cumsum(np.int8([[1, 2], [3, 4]])), np.int64([[1, 3], [6, 10]]), strict=True
    )


def test_cumprod_is_numpys():
    x = Draws("factors").integers(-3, 4, 4, 3)
    assert_array_equal(base.cumprod(x, 0), x.cumprod(0), strict=True)
    assert base.cumprod([2, 3, 4], exclusive=True, reverse=True).tolist() == [12, 4, 1]
