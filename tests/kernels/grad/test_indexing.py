import numpy as np

from ndops import grad, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("strided_slice_bp")
    yield ops.StridedSliceBp(draw.normal(4, 5), draw.normal(2, 3), (1, 0), (3, 5), (1, 2))
    yield ops.StridedSliceBp(
        draw.normal(3, 2, dtype=np.float32),
        draw.normal(2, dtype=np.float32),
        (1,),
        (2,),
        shrink_axis_mask=1,
    )
    yield ops.StridedSliceBp(draw.normal(5), draw.normal(3), (0,), (3,), begin_mask=1)
    yield ops.StridedSliceBp(draw.normal(4), draw.normal(4), (1,), (2,), begin_mask=1, end_mask=1)
    x, grad_output = draw.normal(3, 2), draw.normal(3, 1, 2)
    yield ops.StridedSliceBp(x, grad_output, (0, 0, 0), (0, 0, 2), ellipsis_mask=1, new_axis_mask=2)
    draw = Draws("slice_bp")
    yield ops.SliceBp(draw.normal(3, 4), grad_output=draw.normal(2, 2), begin=(1, 1), size=(2, 2))
    yield ops.SliceBp(
        draw.normal(5, dtype=np.float32),
        grad_output=draw.normal(3, dtype=np.float32),
        begin=2,
        size=-1,
    )
    yield ops.SliceBp(
        draw.normal(2, 2, 3), grad_output=draw.normal(2, 1, 2), begin=(0, 1, 0), size=(2, 1, 2)
    )


def test_strided_slice_bp_fills_the_slice():
    assert grad.strided_slice_bp(np.ones(5), [1.0, 2.0], [4], [1], [-2]).tolist() == [0, 0, 2, 0, 1]


def test_slice_bp_pads_with_zeros():
    block = np.arange(4.0).reshape(2, 2)
    result = grad.slice_bp(np.ones((3, 5)), grad_output=block, begin=(1, 2), size=(-1, 2))
    assert (result == np.pad(block, [(1, 0), (2, 1)])).all()
