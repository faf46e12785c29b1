import itertools

import numpy as np
import pytest

from ndops_runtime.kernels.numerics.short_axes import reduce_unordered
from tests.support.draws import Draws


@pytest.mark.parametrize("shape", [(3001, 3, 2), (3001, 1, 5), (200, 2, 31), (3, 3001, 2)])
@pytest.mark.parametrize(
    ("combine", "dtype"),
    [(np.add, float), (np.add, np.int8), (np.maximum, np.float32), (np.logical_or, bool)],
)
def test_large_reductions_are_numpys(shape, combine, dtype):
    x = Draws("folded").integers(-1, 99, *shape).astype(dtype)
    x = x if dtype is not bool else Draws("folded").uniform(0, 1, *shape) < 0.001
    before = x.copy()
    for count, keepdims in itertools.product(range(4), (False, True)):
        for axes in itertools.permutations((0, 1, -1), count):
            expected = combine.reduce(x, axes, x.dtype, keepdims=keepdims)
            np.testing.assert_array_equal(
                reduce_unordered(combine, x, axes, keepdims), expected, strict=True
            )
    np.testing.assert_array_equal(x, before)
