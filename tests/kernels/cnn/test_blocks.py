import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, cnn, ops
from tests.support.draws import Draws
from tests.support.windows import (
    arranged,
)


def samples():
    draw = Draws("space_to_depth")
    yield ops.SpaceToDepth(draw.normal(2, 2, 2, 4), 2)
    yield ops.SpaceToDepth(draw.normal(1, 3, 6, 2, dtype=np.float32), 3, data_format="NHWC")
    yield ops.SpaceToDepth(draw.integers(0, 99, 1, 4, 2, 3), 2, data_format="NHWC")

    draw = Draws("depth_to_space")
    yield ops.DepthToSpace(draw.normal(1, 8, 2, 3), 2)
    yield ops.DepthToSpace(draw.normal(1, 1, 2, 18, dtype=np.float32), 3, data_format="NHWC")
    yield ops.DepthToSpace(draw.integers(0, 99, 2, 2, 1, 8), 2, data_format="NHWC")

    draw = Draws("space_to_batch")
    yield ops.SpaceToBatch(draw.normal(2, 2, 4, 2), [[0, 0], [0, 0]], 2)
    yield ops.SpaceToBatch(draw.normal(1, 4, 2, 1, dtype=np.float32), [[1, 1], [0, 1]], 3)
    yield ops.SpaceToBatch(draw.integers(1, 99, 2, 3, 2, 1), [[1, 0], [2, 0]], 2)

    draw = Draws("batch_to_space")
    yield ops.BatchToSpace(draw.normal(8, 1, 2, 2), [[0, 0], [0, 0]], 2)
    yield ops.BatchToSpace(draw.normal(9, 2, 1, 1, dtype=np.float32), [[1, 1], [0, 1]], 3)
    yield ops.BatchToSpace(draw.integers(1, 99, 4, 2, 2, 1), [[1, 0], [2, 0]], 2)

    draw = Draws("space_to_batch_nd")
    yield ops.SpaceToBatchNd(draw.normal(2, 3, 3, 2), (2, 3), [[1, 0], [0, 0]])
    yield ops.SpaceToBatchNd(draw.normal(2, 5, 2, dtype=np.float32), (3,), [[0, 1]])
    yield ops.SpaceToBatchNd(
        draw.integers(1, 99, 1, 2, 3, 2, 1), (2, 1, 2), [[0, 0], [0, 0], [1, 1]]
    )

    draw = Draws("batch_to_space_nd")
    yield ops.BatchToSpaceNd(draw.normal(12, 2, 1, 2), (2, 3), [[1, 0], [0, 0]])
    yield ops.BatchToSpaceNd(draw.normal(6, 2, 2, dtype=np.float32), (3,), [[0, 1]])
    yield ops.BatchToSpaceNd(
        draw.integers(1, 99, 4, 1, 3, 2, 1), (2, 1, 2), [[0, 0], [0, 0], [1, 1]]
    )


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC"])
def test_depth_stacks_strided_slices(data_format):
    x = Draws("depth").normal(2, 2, 6, 9)
    folded = np.hstack([x[:, :, row::3, column::3] for row, column in np.ndindex(3, 3)])
    x, folded = arranged(x, data_format), arranged(folded, data_format)
    assert_array_equal(cnn.space_to_depth(x, 3, data_format=data_format), folded)
    assert_array_equal(cnn.depth_to_space(folded, 3, data_format=data_format), x)


@pytest.mark.parametrize("block", [(2, 2), (3, 2), (1, 4)])
def test_batch_stacks_strided_slices(block):
    x, ends = Draws("batch").normal(2, 3, 7, 2), [[1, 2], [0, 1]]
    padded = np.pad(x, [[0, 0], *ends, [0, 0]])
    dealt = np.vstack(
        [padded[:, row :: block[0], column :: block[1]] for row, column in np.ndindex(block)]
    )
    assert_array_equal(cnn.space_to_batch_nd(x, block, ends), dealt)
    assert_array_equal(cnn.batch_to_space_nd(dealt, block, ends), x)
    if block == (2, 2):
        assert_array_equal(cnn.space_to_batch(x, ends, 2), dealt)
        assert_array_equal(cnn.batch_to_space(dealt, ends, 2), x)


def test_empty_and_boolean_tensors():
    assert cnn.space_to_depth(np.ones((0, 1, 2, 2), bool), 2).shape == (0, 4, 1, 1)
    assert_array_equal(cnn.space_to_batch_nd([[True]], [2], [[1, 0]]), [[False], [True]])
    assert cnn.batch_to_space_nd(np.ones((2, 1)), [2], [[1, 1]]).shape == (1, 0)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (cnn.space_to_depth, [2], "block_size == 0 for size in height_and_width"),
        (cnn.depth_to_space, [2], r"% block_size \*\* 2 == 0"),
        (cnn.depth_to_space, [0], "block_size >= 1"),
        (cnn.space_to_batch, [[[0, 0], [0, 0]], 2], "multiple of 2"),
        (cnn.space_to_batch, [[[-1, 0], [0, 1]], 2], "negative"),
        (cnn.batch_to_space, [[[0, 0]], 2], "crops must have shape"),
        (cnn.batch_to_space, [[[0, 0], [0, 0]], 3], "multiple of 9"),
        (cnn.batch_to_space_nd, [[2], [[4, 3]]], "more than there is"),
        (
            cnn.space_to_batch_nd,
            [[1] * 4, [[0, 0]] * 4],
            "x.ndim > spatial_axes, where spatial_axes is 4",
        ),
    ],
)
def test_bad_calls(function, arguments, message):
    with pytest.raises(OpError, match=message):
        function(np.ones((4, 3, 3, 1)), *arguments)
