import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import OpError, cnn, ops
from tests.support.draws import Draws
from tests.support.windows import (
    arranged,
)


def samples():
    draw = Draws("upsampling2d")
    yield ops.Upsampling2d(draw.normal(2, 2, 2, 2), 2)
    yield ops.Upsampling2d(draw.normal(1, 2, 2, 3, dtype=np.float32), (3, 1), data_format="NCHW")
    yield ops.Upsampling2d(draw.normal(1, 3, 1, 2), (2, 3))

    draw = Draws("upsampling3d")
    yield ops.Upsampling3d(draw.normal(1, 2, 1, 2, 2), 2)
    yield ops.Upsampling3d(
        draw.normal(1, 2, 2, 1, 2, dtype=np.float32), (1, 3, 2), data_format="NCDHW"
    )
    yield ops.Upsampling3d(draw.normal(2, 1, 2, 2, 1), (3, 2, 1))


@pytest.mark.parametrize("data_format", ["NCHW", "NHWC", "NCDHW", "NDHWC"])
def test_result_is_a_kronecker_product(data_format):
    rank = len(data_format) - 2
    x, factor = Draws("kron").integers(0, 99, 2, 3, *(2, 3, 2)[:rank]), (3, 2, 4)[:rank]
    result = getattr(cnn, f"upsampling{rank}d")(
        arranged(x, data_format), factor, data_format=data_format
    )
    assert_array_equal(
        result, arranged(np.kron(x, np.ones(factor, x.dtype)), data_format), strict=True
    )


@pytest.mark.parametrize(
    ("shape", "factor", "message"),
    [((2, 2, 2), 2, "4 axes"), ((1, 2, 2, 1), 0, r"min\(factor\) >= 1")],
)
def test_bad_calls(shape, factor, message):
    with pytest.raises(OpError, match=message):
        cnn.upsampling2d(np.ones(shape), factor)
