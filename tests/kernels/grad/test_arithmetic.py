import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import grad, math, ops
from tests.support.derivatives import gradient
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.slopes import slopes

FORWARD = {
    ops.AddBp: math.add,
    ops.SubtractBp: math.subtract,
    ops.MultiplyBp: math.multiply,
    ops.DivideBp: math.divide,
    ops.PowBp: math.pow,
    ops.FloordivBp: math.floordiv,
    ops.FloormodBp: math.floormod,
    ops.SquaredDifferenceBp: math.squared_difference,
    ops.MaximumBp: math.maximum,
    ops.MinimumBp: math.minimum,
}
SCALAR_Y = "ND4J gives a `y` of one element a wrong gradient. ndops gives the true one."
UNEQUAL = "If the shapes of `x` and `y` differ, ND4J's gradient of `y` is wrong. ndops's is true."
EXTREMES = (ops.MaximumBp, ops.MinimumBp)
DIFFERENCES = {
    "divide_bp": SCALAR_Y,
    "squaredsubtract_bp": SCALAR_Y,
    "maximum_bp": UNEQUAL,
    "minimum_bp": UNEQUAL,
    "floormod_bp": "ND4J multiplies the gradient of `y` by the remainder. "
    "ndops multiplies it by `-floor(x / y)`, which is the derivative.",
    "Pow_bp": "Where `x` is 0, ND4J gives `y` the gradient NaN. ndops gives 0.",
}
ND4J_CANNOT_RUN = {"floormod_bp": "ND4J's gradient of `y` is wrong, so no answer agrees."}


def samples():
    for cls in FORWARD:
        draw = Draws(cls.op_name)
        both = cls(draw.positive(2, 1, 3), draw.positive(4, 1), draw.normal(2, 4, 3))
        neither = cls(*draw.positive(3, 2, 2, dtype=np.float32))
        row = cls(draw.positive(2, 3), draw.positive(3), draw.normal(2, 3))
        scalar = cls(np.array([0.5, 1.5, 2.5]), np.array(1.125), draw.normal(3))
        if cls is ops.FloormodBp:
            yield from map(differs, (neither, row, scalar))
        elif cls in EXTREMES:
            yield from (neither, differs(both), cls(*draw.normal(3, 2, 1, 3)))
            yield cls(np.array([1.0, 2.0]), np.array([1.0, 3.0]), np.array([5.0, 6.0]))
        else:
            yield from (both, neither, row)
            yield differs(scalar) if DIFFERENCES.get(cls.op_name) == SCALAR_Y else scalar
    yield ops.PowBp(np.array([-2.0, -1.5]), np.array([3.0, 2.0]), np.array([0.5, 2.0]))
    yield differs(ops.PowBp(np.zeros(2), np.array([3.0, 2.0]), np.ones(2)))
    draw = Draws("cube_bp")
    yield ops.CubeBp(*draw.normal(2, 2, 3))
    yield ops.CubeBp(*draw.normal(2, 4, dtype=np.float32))
    yield ops.CubeBp(draw.normal(), draw.normal())


@pytest.mark.parametrize("cls", FORWARD)
@pytest.mark.parametrize("shapes", [((2, 1, 3), (4, 1)), ((3,), ()), ((), (2,))])
def test_gradients_are_finite_differences(cls, shapes):
    draw = Draws(cls.op_name)
    inputs = [draw.positive(*shapes[0]), draw.positive(*shapes[1]) + np.pi / 100]  # off the steps
    incoming = draw.normal(*np.broadcast_shapes(*shapes))
    expected = slopes(FORWARD[cls], inputs, incoming)
    for actual, wanted in zip(ndops.execute(cls(*inputs, incoming)), expected, strict=True):
        assert_allclose(actual, wanted, atol=1e-7, strict=True)


def test_pow_bp_is_finite_at_a_zero_base():
    of_x, of_y = grad.pow_bp(np.zeros(3), [0.0, 1.0, 2.0], np.ones(3))
    assert (of_x.tolist(), of_y.tolist()) == ([0, 1, 0], [0, 0, 0])


def test_cube_bp():
    x, incoming = Draws("cube").normal(2, 5)
    assert_allclose(grad.cube_bp(x, incoming), *slopes(math.cube, [x], incoming), atol=1e-7)


def test_add_bp_is_differentiated_where_grad_output_broadcasts():
    def both(incoming):
        of_x, of_y = grad.add_bp(np.zeros(3), np.zeros((2, 1)), incoming)
        return math.reduce_sum(of_x * [1, 2, 4]) + math.reduce_sum(of_y * [[10], [20]])

    for shape in [(), (3,), (2, 1), (2, 3)]:
        units = np.eye(np.prod(shape, dtype=int))
        expected = [both(unit.reshape(shape)) for unit in units]  # since it is linear
        assert_allclose(gradient(both, np.ones(shape)).ravel(), expected)
