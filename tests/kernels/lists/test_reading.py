import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import OpError, lists, ops

ND4J_CANNOT_RUN = dict.fromkeys(
    ["size_list", "read_list", "stack_list", "gather_list", "pick_list"],
    "Java cannot pass a tensor list to libnd4j, or get one back.",
)

X = np.arange(6).reshape(3, 2)
CHANGES_NOTHING = {
    "gather_list.flow": "It is TensorFlow's token for ordering ops, and has no value of its own."
}


def samples():
    for x in (X / 2, X.astype(np.int32).ravel(), X.astype(np.float32).reshape(3, 1, 2)):
        items = lists.unstack_list(x)
        yield ops.SizeList(items)
        yield ops.ReadList(items, x.ndim - 1)
        yield ops.StackList(items)
        yield ops.GatherList(items, (2, 0, 2)[: x.ndim])
        yield ops.PickList(items, (1, 1, 0)[: x.ndim])
    yield ops.GatherList(items, -1, flow=np.int32(0))


ROWS = ndops.TensorList(tuple(X), X.dtype)
GAPPED = ndops.TensorList((X[0], None, X[2]), X.dtype)


def test_reading_is_numpys_indexing():
    assert_array_equal(lists.read_list(ROWS, 2), X[2])
    assert_array_equal(lists.stack_list(ROWS), X)
    assert_array_equal(lists.gather_list(ROWS, -1), X)
    assert_array_equal(lists.gather_list(GAPPED, [2, 0]), X[[2, 0]])
    assert_array_equal(lists.pick_list(ROWS, [1, 1, 0]), X[[1, 1, 0]])
    assert lists.pick_list(ROWS, ()).shape == (0, 2)


def test_only_written_positions_count():
    assert (lists.size_list(ROWS), lists.size_list(GAPPED)) == (3, 2)


def test_what_is_read_is_a_copy():
    assert not np.shares_memory(lists.read_list(ROWS, 0), X)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lists.read_list(ROWS, 3), "no tensor at position 3"),
        (lambda: lists.stack_list(GAPPED), "no tensor at position 1"),
        (lambda: lists.stack_list(lists.create_list()), "empty"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()
