import numpy as np
import pytest

import ndops
from ndops import OpError, base, ops
from tests.support.draws import Draws
from tests.support.samples import differs, rebuilt

DIFFERENCES = dict.fromkeys(
    ["select", "Where"],
    "The condition broadcasts. ND4J picks rows with a mask that happens to have one element for "
    "each, as `broadcast=False` and calls by slot still do.",
)

CHANGES_NOTHING = {"Where.broadcast": "Without x and y there is nothing to broadcast."}


def samples():
    draw = Draws("select")
    yield ops.Select(draw.booleans(2, 3), *draw.normal(2, 2, 3))
    yield ops.Select([True, False, True], *draw.normal(2, 3, 3, dtype=np.float32), broadcast=False)
    yield ops.Select(draw.booleans(4), *draw.integers(0, 9, 2, 4))
    yield ops.Select([False, True], *draw.normal(2, 2, 3), broadcast=False)
    yield ops.Select([True, False, False], draw.normal(3, 3), draw.normal())
    yield differs(ops.Select([[True, False, False]], *draw.normal(2, 3, 3)))
    draw = Draws("Where")
    yield ops.Argwhere(draw.booleans(2, 3, 2))
    yield ops.Argwhere(np.float32([0, 1.5, 0, -2]))
    yield ops.Argwhere(draw.booleans(2, 3), *draw.normal(2, 2, 3))
    yield ops.Argwhere([False, True], *draw.integers(0, 9, 2, 2, 3), broadcast=False)
    yield differs(ops.Argwhere([[True, False, False]], *draw.normal(2, 3, 3)))


def test_select_broadcasts_or_picks_rows():
    x = np.array([[1, 2], [3, 4]])
    assert base.select([True, False], x, 0).tolist() == [[1, 0], [3, 0]]
    assert base.select([True, False], x, -x).tolist() == [[1, -2], [3, -4]]
    assert base.select([True, False], x, -x, broadcast=False).tolist() == [[1, 2], [-3, -4]]
    with pytest.raises(OpError, match="broadcast"):
        base.select([True, False], np.ones((2, 3)), np.ones((2, 3)))


def test_argwhere_lists_coordinates_in_c_order():
    condition = Draws("argwhere").booleans(3, 2, 4)
    expected = [list(at) for at in np.ndindex(condition.shape) if condition[at]]
    assert base.argwhere(np.asfortranarray(condition)).tolist() == expected
    assert base.argwhere(np.zeros((2, 3))).shape == (0, 2)
    with pytest.raises(OpError, match="together"):
        base.argwhere([True], [1])


@pytest.mark.parametrize("pick", [base.select, base.argwhere])
@pytest.mark.parametrize(
    ("mask_shape", "row_shape"), [((3,), (3,)), ((1, 3), (3,)), ((3, 1), (3, 2)), ((2, 2), (2, 2))]
)
def test_a_mask_means_the_same_at_every_batch_size(pick, mask_shape, row_shape):
    mask = np.arange(np.prod(mask_shape)).reshape(mask_shape) == 1
    graph = ndops.Graph()
    fed = graph.placeholder("x", (None, *row_shape), np.float64)
    picked = pick(mask, fed, -fed).rename("picked")
    for batch in range(1, 6):
        x = Draws("batch").normal(batch, *row_shape)
        np.testing.assert_array_equal(pick(mask, x, -x), np.where(mask, x, -x))
        slopes = graph.gradients({"x": x}, picked, ["x"])["x"]
        np.testing.assert_array_equal(slopes, np.where(mask, np.ones_like(x), -1))


def test_nd4js_own_slots_still_pick_rows():
    mask, x = np.array([[True, False]]), np.array([[1, 2], [3, 4]])
    op = ndops.DynamicCustomOp.builder("select").add_inputs(mask, x, -x).build()
    assert ndops.execute(op)[0].tolist() == [[1, 2], [-3, -4]]
    assert ndops.execute(rebuilt(ops.Select(mask, x, -x)))[0].tolist() == [[1, -2], [3, -4]]


@pytest.mark.parametrize("other", [0.0, -0.0, 1.0])
def test_a_large_selection_against_a_number_keeps_every_bit(other):
    x = np.resize(np.float32([np.inf, np.nan, -0.0, -2, 3]), (64, 64))
    mask = Draws("bits").booleans(2, 1, 64)
    assert base.select(mask, x, other).tobytes() == np.where(mask, x, other).tobytes()
