import numpy as np
from numpy.testing import assert_allclose

from ndops import legacy, ops
from tests.support.draws import Draws
from tests.support.matrices import dominant

NOT_CHECKED_WHEN_LONG = {"solve_ls": "BLAS decides the order of its sums."}


def samples():
    draw = Draws("solve_ls")
    yield ops.SolveLs(dominant(draw, (4, 2), np.float64), draw.normal(4, 2))
    yield ops.SolveLs(*draw.normal(2, 2, 2, 2, dtype=np.float32), l2=0.5)
    yield ops.SolveLs(draw.normal(3, 3), draw.normal(3, 1), fast=False)


def test_solve_ls_fits_a_line():
    x, y = Draws("points").normal(2, 8)
    assert_allclose(legacy.solve_ls(np.vander(x, 2), y), np.polyfit(x, y, 1))
