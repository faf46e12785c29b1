import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, base, grad, legacy, ops
from tests.support.draws import Draws


def samples():
    draw = Draws("identity_bp")
    yield ops.IdentityBp(draw.normal(2, 3), draw.normal(2, 3))
    yield ops.IdentityBp(draw.normal(4, dtype=np.float32), draw.normal(4, dtype=np.float32))
    yield ops.IdentityBp(draw.normal(), draw.normal())
    draw = Draws("reverse_bp")
    yield ops.ReverseBp(draw.normal(2, 3), grad_output=draw.normal(2, 3), axis=1)
    yield ops.ReverseBp(
        draw.normal(4, dtype=np.float32), grad_output=draw.normal(4, dtype=np.float32)
    )
    yield ops.ReverseBp(draw.normal(2, 2, 2), grad_output=draw.normal(2, 2, 2), axis=(0, -1))
    draw = Draws("tile_bp")
    yield ops.TileBp(draw.normal(2, 3), grad_output=draw.normal(4, 3), reps=(2, 1))
    yield ops.TileBp(
        draw.normal(2, dtype=np.float32), grad_output=draw.normal(6, dtype=np.float32), reps=3
    )
    yield ops.TileBp(draw.normal(1, 2, 1), grad_output=draw.normal(2, 4, 2), reps=(2, 2, 2))
    draw = Draws("tile_to_shape_bp")
    yield ops.TileToShapeBp(draw.normal(2, 1), draw.normal(2, 3))
    yield ops.TileToShapeBp(
        draw.normal(3, dtype=np.float32), draw.normal(2, 3, dtype=np.float32), shape=(2, 3)
    )
    yield ops.TileToShapeBp(draw.normal(1, 2, 1), draw.normal(2, 2, 2))


@pytest.mark.parametrize(
    ("forward", "backward", "options"),
    [
        (base.identity, grad.identity_bp, {}),
        (base.reverse, grad.reverse_bp, {"axis": (0, -1)}),
        (base.tile, grad.tile_bp, {"reps": (2, 3, 2)}),
        (legacy.tile_to_shape, grad.tile_to_shape_bp, {"shape": (2, 2, 4, 3)}),
    ],
)
def test_each_is_the_transpose_of_its_linear_op(forward, backward, options):
    x = np.zeros((2, 1, 3))
    weights = Draws("copying").normal(*forward(x, **options).shape)
    units = np.eye(x.size).reshape(-1, *x.shape)
    expected = np.reshape([(forward(unit, **options) * weights).sum() for unit in units], x.shape)
    assert_allclose(backward(x, grad_output=weights, **options), expected, strict=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: grad.identity_bp([1.0], [1.0, 2.0]), "must have shape"),
        (lambda: grad.tile_bp([1.0], grad_output=[1.0], reps=2), "must have shape"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
