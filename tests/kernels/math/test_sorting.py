import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import math, ops
from tests.support.definitions import by_definition
from tests.support.draws import Draws


def samples():
    for cls in (ops.Sort, ops.Argsort):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(3, 4))
        yield cls(draw.distinct(3, 2, 2, dtype=np.float32), axis=0, descending=True)
        yield cls(draw.integers(0, 3, 7, dtype=np.uint8))
    draw = Draws("unique_slices")
    yield ops.UniqueSlices(draw.distinct(3, 2))
    yield ops.UniqueSlices(draw.integers(0, 2, 2, 7), axis=-1, sorted=False)
    yield ops.UniqueSlices(draw.integers(0, 4, 6))


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8])
@pytest.mark.parametrize("descending", [False, True])
def test_the_order_is_that_of_pythons_stable_sort(dtype, descending):
    x = np.array([3, -128, 0, 127, 3, 0, -128]).astype(dtype)
    order = sorted(range(len(x)), key=x.__getitem__, reverse=descending)
    op = ops.Argsort(x, descending=descending)
    assert ndops.execute(op)[0].tolist() == by_definition(op)[0].tolist() == order
    assert_array_equal(math.sort(x, descending=descending), x[order], strict=True)


def test_a_nan_is_the_largest():
    op = ops.Argsort([1, np.nan, np.inf, np.nan], descending=True)
    assert ndops.execute(op)[0].tolist() == by_definition(op)[0].tolist() == [1, 3, 2, 0]


@pytest.mark.parametrize("is_sorted", [False, True])
def test_distinct_columns(is_sorted):
    x = Draws("columns").integers(-1, 2, 2, 20)
    columns = list(map(tuple, x.T.tolist()))
    distinct = sorted(set(columns)) if is_sorted else list(dict.fromkeys(columns))
    found = math.unique_slices(x, axis=1, sorted=is_sorted)
    assert_array_equal(found.values.T, distinct)
    assert found.firsts.tolist() == list(map(columns.index, distinct))
    assert found.indices.tolist() == list(map(distinct.index, columns))
    assert found.counts.tolist() == list(map(columns.count, distinct))
