import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import OpError, legacy, ops
from tests.support.draws import Draws
from tests.support.samples import differs

DIFFERENCES = {"scatter_update": "The output is the result. ND4J writes it into `x` instead."}
ND4J_CANNOT_RUN = {"scatter_update": "It works only in place, and leaves a separate output zero."}


def samples():
    draw = Draws("scatter_update")
    yield differs(
        ops.ScatterUpdate(draw.normal(3, 2), draw.normal(2, 2), "add", axis=1, indices=(2, 0))
    )
    yield differs(
        ops.ScatterUpdate(
            draw.normal(2, 3, dtype=np.float32),
            draw.normal(2, 1, dtype=np.float32),
            "multiply",
            axis=0,
            indices=1,
        )
    )
    yield differs(
        ops.ScatterUpdate(
            draw.integers(0, 9, 2, 2, 2),
            draw.integers(0, 9, 2, 2, 2),
            "assign",
            axis=(0, 2),
            indices=(1, 0),
        )
    )


@pytest.mark.parametrize(
    ("mode", "combine"),
    [
        ("add", lambda old, new: old + new),
        ("subtract", lambda old, new: old - new),
        ("multiply", lambda old, new: old * new),
        ("divide", lambda old, new: old / new),
        ("reverse_subtract", lambda old, new: new - old),
        ("reverse_divide", lambda old, new: new / old),
        ("assign", lambda old, new: new),
    ],
)
def test_updates_apply_in_order(mode, combine):
    draw = Draws("in order")
    x, updates, indices = draw.positive(2, 3, 2), draw.positive(2, 3, 2), (3, 0, 3, 3)
    expected = x.copy()
    for at, index in enumerate(indices):
        place = (index // 2, slice(None), index % 2)
        expected[place] = combine(expected[place], updates[at // 2, :, at % 2])
    assert_allclose(legacy.scatter_update(x, updates, mode, axis=1, indices=indices), expected)


def test_with_no_axis_single_elements_change():
    result = legacy.scatter_update([[1, 2], [3, 4]], [[9]], "assign", axis=(), indices=2)
    assert result.tolist() == [[1, 2], [9, 4]]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: legacy.scatter_update([[1]], [[1]], "add", axis=1, indices=1), "holds 1"),
        (
            lambda: legacy.scatter_update([[1]], [[1]], "add", axis=1, indices=(0, 0)),
            "1 sub-tensors for 2",
        ),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
