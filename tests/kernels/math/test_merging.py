import statistics

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, math, ops
from tests.support.draws import Draws

REFERENCES = {
    ops.MergeAdd: sum,
    ops.MergeAvg: statistics.mean,
    ops.MergeMax: max,
    ops.MergeMaxIndex: lambda values: values.index(max(values)),
}


def samples():
    for cls in REFERENCES:
        draw = Draws(cls.op_name)
        yield cls(list(draw.distinct(3, 2, 3)))
        yield cls(list(draw.distinct(2, 4, dtype=np.float32)))
        yield cls([draw.normal()])
    draw = Draws("integers")
    yield ops.MergeAdd(list(draw.integers(-9, 9, 3, 4)))
    yield ops.MergeMax(list(draw.integers(-9, 9, 3, 4)))
    yield ops.MergeMaxIndex(list(draw.integers(0, 2, 3, 5)), dtype=np.int64)


@pytest.mark.parametrize("cls", REFERENCES)
def test_each_element_merges_as_in_python(cls):
    xs = Draws("merging").normal(4, 9).round()
    assert_allclose(ndops.execute(cls(list(xs)))[0], list(map(REFERENCES[cls], xs.T.tolist())))


@pytest.mark.parametrize("cls", REFERENCES)
def test_shapes_must_be_equal(cls):
    with pytest.raises(OpError, match="must have shape"):
        ndops.execute(cls([np.zeros(3), np.zeros(1)]))


def test_positions_need_an_index_dtype():
    with pytest.raises(OpError, match="'int32' or dtype == 'int64'"):
        math.merge_max_index([[1], [2]], dtype=np.float32)
