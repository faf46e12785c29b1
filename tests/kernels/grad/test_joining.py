import numpy as np

from ndops import grad, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("concat_bp")
    yield ops.ConcatBp([draw.normal(2, 3), draw.normal(1, 3)], draw.normal(3, 3))
    yield ops.ConcatBp(
        [draw.normal(2, n, dtype=np.float32) for n in (1, 2)],
        draw.normal(2, 3, dtype=np.float32),
        -1,
    )
    yield ops.ConcatBp([draw.normal(n) for n in (1, 2, 1)], draw.normal(4))
    draw = Draws("dynamic_partition_bp")
    yield ops.DynamicPartitionBp(
        draw.normal(3, 2), np.int32([1, 0, 1]), [draw.normal(1, 2), draw.normal(2, 2)], 2
    )
    yield ops.DynamicPartitionBp(
        draw.normal(4, dtype=np.float32),
        np.int32([2, 0, 1, 0]),
        [draw.normal(size, dtype=np.float32) for size in (2, 1, 1)],
        3,
    )
    yield ops.DynamicPartitionBp(
        draw.normal(2, 2), np.int32([[0, 1], [1, 1]]), [draw.normal(1), draw.normal(3)], 2
    )


def test_concat_bp_cuts_where_the_tensors_met():
    parts = grad.concat_bp([np.zeros((1, 1)), np.zeros((1, 2))], [[1.0, 2.0, 3.0]], axis=1)
    assert [part.tolist() for part in parts] == [[[1]], [[2, 3]]]


def test_dynamic_partition_bp_gives_dropped_slices_zero():
    result = grad.dynamic_partition_bp(np.ones(4), [1, 9, 0, 1], [[5.0], [6.0, 7.0]], 2)
    assert result.grad_x.tolist() == [6, 0, 5, 7]
