import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import OpError, base, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("concat")
    yield ops.Concat([draw.normal(2, 3), draw.normal(1, 3)])
    yield ops.Concat([draw.normal(2, n, dtype=np.float32) for n in (1, 2, 3)], axis=-1)
    yield ops.Concat([draw.integers(0, 9), draw.integers(0, 9, 2)])
    draw = Draws("split")
    yield ops.Split(draw.normal(4, 3), 2)
    yield ops.Split(draw.normal(2, 6, dtype=np.float32), 3, axis=-1)
    yield ops.Split(draw.integers(0, 9, 4), 1)
    draw = Draws("stack")
    yield ops.Stack([draw.normal(2, 3), draw.normal(2, 3)], axis=1)
    yield ops.Stack([draw.normal(dtype=np.float32) for _ in range(3)])
    yield ops.Stack([draw.integers(0, 9, 2), draw.integers(0, 9, 2)], axis=-1)
    draw = Draws("unstack")
    yield ops.Unstack(draw.normal(2, 3), axis=-1)
    yield ops.Unstack(draw.normal(3, dtype=np.float32))
    yield ops.Unstack(draw.integers(0, 9, 2, 2, 2), axis=1)
    draw = Draws("split_v")
    yield ops.SplitV(draw.normal(5, 2), (2, 3))
    yield ops.SplitV(draw.normal(2, 6, dtype=np.float32), (1, 3, 2), axis=-1)
    yield ops.SplitV(draw.integers(0, 9, 4), (3, 1))
    yield ops.SplitV(draw.normal(2, 5), (2, 1), axis=1, drop_rest=True)
    draw = Draws("dynamic_partition")
    yield ops.DynamicPartition(draw.normal(4, 2), np.int32([1, 0, 1, 1]), 2)
    yield ops.DynamicPartition(
        draw.normal(2, 3, dtype=np.float32), np.int32([[0, 2, 1], [2, 2, 5]]), 3
    )
    yield ops.DynamicPartition(draw.integers(0, 9, 3), np.int32([1, 1, 0]), 2)
    draw = Draws("dynamic_stitch")
    yield ops.DynamicStitch(
        [np.int32([0, 3]), np.int32([2, 1])], [draw.normal(2, 3), draw.normal(2, 3)]
    )
    yield ops.DynamicStitch(
        [np.int32([1, 0]), np.int32([2, 1])],
        [draw.normal(2, dtype=np.float32), draw.normal(2, dtype=np.float32)],
    )
    yield ops.DynamicStitch([np.int32([[2, 0], [1, 3]])], [draw.integers(0, 9, 2, 2)])


X = np.arange(24).reshape(2, 3, 4)


@pytest.mark.parametrize("axis", [0, -1])
def test_results_are_numpys(axis):
    assert_array_equal(base.concat([X, X + 1], axis), np.concatenate([X, X + 1], axis))
    assert_array_equal(base.stack([X, X + 1], axis=axis), np.stack([X, X + 1], axis))
    assert_array_equal(base.split(X, 2, axis), np.split(X, 2, axis))
    assert_array_equal(base.unstack(X, axis=axis), np.moveaxis(X, axis, 0))


def test_concat_gives_its_tensors_one_dtype():
    result = base.concat([np.int32([1]), np.float32([2.5]), [3.0]])
    assert_array_equal(result, np.float32([1, 2.5, 3]), strict=True)


@pytest.mark.parametrize("axis_first", [False, True])
def test_split_finds_the_axis_in_either_input(axis_first):
    inputs = (np.float64([[2]]), X) if axis_first else (X, np.int32(2))
    op = ndops.DynamicCustomOp.builder("split").add_inputs(*inputs).add_integer_arguments(2).build()
    assert_array_equal(ndops.execute(op), np.split(X, 2, 2))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: base.concat([]), "at least one"),
        (lambda: base.concat([X, X[:, :2]]), "apart from axis 0"),
        (lambda: base.concat([X, X[0]], 2), "one number of axes, not 2 and 3"),
        (lambda: base.split(X, 2, 1), "size 3 into 2"),
        (lambda: base.split(X, 0), "into 0"),
        (lambda: base.stack([X, X[0]]), "must have shape"),
        (lambda: base.split_v([1, 2], (2, 1)), "add up to more"),
        (lambda: base.dynamic_partition([1, 2], [0], 1), "partitions must have shape"),
        (lambda: base.dynamic_stitch([[-1]], [[1]]), "negative"),
        (lambda: base.dynamic_stitch([[0]], [[1], [2]]), "lengths of indices"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()


def test_split_v():
    x = np.arange(12).reshape(2, 6)
    parts = base.split_v(x, (2, 0, -1, 1), axis=-1)
    for part, expected in zip(parts, [x[:, :2], x[:, :0], x[:, 2:5], x[:, 5:]], strict=True):
        assert_array_equal(part, expected, strict=True)


def test_dynamic_partition_matches_a_loop():
    x, groups = np.arange(12).reshape(2, 3, 2), np.array([[2, 0, 2], [7, 0, 2]])
    for group, part in enumerate(base.dynamic_partition(x, groups, 3)):
        assert part.tolist() == [x[at].tolist() for at in np.ndindex(2, 3) if groups[at] == group]


def test_dynamic_stitch_undoes_dynamic_partition():
    x, groups = np.arange(10).reshape(5, 2), [2, 0, 2, 0, 0]
    rows, parts = (base.dynamic_partition(array, groups, 3) for array in (np.arange(5), x))
    assert_array_equal(base.dynamic_stitch(rows, parts), x)


def test_dynamic_stitch_prefers_later_slices_and_leaves_zeros():
    assert base.dynamic_stitch([[3, 0, 0], 3], [[1, 2, 5], 7]).tolist() == [5, 0, 0, 7]


def test_a_node_cannot_have_billions_of_outputs():
    with pytest.raises(OpError, match="too many"):
        base.unstack(ndops.Graph().placeholder("x", (2**31,)))
