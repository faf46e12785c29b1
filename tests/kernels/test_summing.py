import itertools

import numpy as np
import pytest

from ndops_runtime.kernels.gradient_tools.inactive_units import zero_unless
from ndops_runtime.kernels.numerics.accurate_sums import accurate_sum
from tests.support.draws import Draws

LAYOUTS = {
    "C": lambda x: x,
    "F": np.asfortranarray,
    "permuted": lambda x: x.transpose(1, 2, 0).copy().transpose(2, 0, 1),
    "strided": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "reversed": lambda x: x[::-1, :, ::-1],
    "broadcast": lambda x: np.broadcast_to(x[:1, :, :1], x.shape),
}


def every_choice_of_axes():
    return [None, *(axes for n in range(4) for axes in itertools.combinations((0, -1, 1), n))]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(50_021, 2, 3), (2, 50_021, 3), (3, 2, 50_021), (99, 131, 67)])
def test_the_error_depends_on_neither_axis_nor_layout(shape, layout):
    x = LAYOUTS[layout](np.full(shape, 200.3, np.float32))
    for axes in every_choice_of_axes():
        found = accurate_sum(x, axes)
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, x.sum(axes, np.float64), rtol=4e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float64, np.float16, np.int16])
def test_each_term_counts_once(layout, dtype):
    x = LAYOUTS[layout](Draws("summed").integers(-1, 2, 257, 4, 131).astype(dtype))
    for axes, keepdims in itertools.product(every_choice_of_axes(), (False, True)):
        expected = np.asarray(x.sum(axes, np.float64, keepdims=keepdims), dtype)
        np.testing.assert_array_equal(accurate_sum(x, axes, keepdims), expected, strict=True)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_a_gate_stops_inf_and_nan(dtype):
    grad = np.array([np.inf, np.nan, -2.5], dtype)
    expected = np.array([[0, 0, 0], grad], dtype)
    np.testing.assert_array_equal(
        zero_unless(grad, np.array([[False], [True]])), expected, strict=True
    )


@pytest.mark.parametrize("shape", [(1500, 1500, 3), (40, 224, 224, 3)])
def test_sums_of_bytes_are_rounded_only_once(shape):
    found = accurate_sum(np.full(shape, 201, np.float32), tuple(range(len(shape) - 1)))
    assert found.tolist() == [np.float32(201 * np.prod(shape[:-1]))] * 3
