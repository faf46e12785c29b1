import numpy as np
import pytest

import ndops
from ndops import OpError, base, lists, ops
from ndops.testing import check_gradient

ND4J_CANNOT_RUN = dict.fromkeys(
    [
        "create_list",
        "clone_list",
        "write_list",
        "delete_list",
        "scatter_list",
        "split_list",
        "unstack_list",
    ],
    "Java cannot pass a tensor list to libnd4j, or get one back.",
)

X = np.arange(6).reshape(3, 2)
CHANGES_NOTHING = dict.fromkeys(
    ["scatter_list.flow", "write_list.flow"],
    "It is TensorFlow's token for ordering ops, and has no value of its own.",
)


def samples():
    rows, empty = lists.unstack_list(X), lists.create_list(2)
    yield ops.CreateList()
    yield ops.CreateList(3)
    yield ops.CreateList(1, dtype=np.int64)
    yield ops.CloneList(rows)
    yield ops.CloneList(empty)
    yield ops.CloneList(lists.split_list(X / 2, (1, 2)))
    yield ops.WriteList(rows, np.array([7, 8]), 1)
    yield ops.WriteList(empty, np.int32(5), 3)
    yield ops.WriteList(rows, np.array([7, 8, 9]), 3, flow=np.int32(0))
    yield ops.DeleteList(rows)
    yield ops.DeleteList(rows, 0)
    yield ops.DeleteList(lists.unstack_list(X / 2, axis=1), -2)
    yield ops.ScatterList(empty, (2, 0, 1), X)
    yield ops.ScatterList(rows, (4,), X[:1])
    yield ops.ScatterList(empty, -1, np.int32([4, 5]), flow=np.int32(0))
    yield ops.SplitList(X, (1, 2))
    yield ops.SplitList(np.int32([1, 2, 3, 4]), (2, 2))
    yield ops.SplitList(X, (2, -1), items=empty)
    yield ops.SplitList(X, (1, 1), items=lists.split_list(X, (1, 1, 1)), drop_rest=True)
    yield ops.UnstackList(X)
    yield ops.UnstackList(np.int32([4, 5]), items=empty)
    yield ops.UnstackList(X[:2], items=rows, axis=-1)


def contents(items):
    return [None if element is None else element.tolist() for element in items.elements]


def test_a_write_grows_a_new_list_and_leaves_the_old_one():
    x, empty = np.array([1.5]), lists.create_list(1)
    written = lists.write_list(empty, x, 2)
    x[0] = 0
    assert (contents(empty), contents(written)) == ([None], [None, None, [1.5]])
    assert written.dtype == np.float64


def test_ways_to_fill_a_list():
    rows = lists.unstack_list(X)
    assert contents(rows) == contents(lists.clone_list(rows)) == X.tolist()
    assert contents(lists.unstack_list(X, axis=1)) == X.T.tolist()
    assert contents(lists.split_list(X, (2, 1))) == [X[:2].tolist(), X[2:].tolist()]
    assert contents(lists.scatter_list(rows, (4, 0), [[6, 7], [8, 9]])) == [
        [8, 9],
        [2, 3],
        [4, 5],
        None,
        [6, 7],
    ]


@pytest.mark.parametrize("index", range(-3, 3))
def test_delete_is_pythons(index):
    expected = X.tolist()
    del expected[index]
    assert contents(lists.delete_list(lists.unstack_list(X), index)) == expected


def test_write_takes_the_input_orders_of_libnd4j_and_samediff():
    x, index, flow = np.array([1.5]), np.int32(1), np.float32(0)
    for inputs in [(x, index), (index, x, flow)]:
        builder = ndops.DynamicCustomOp.builder("write_list").add_inputs(
            lists.create_list(), *inputs
        )
        assert contents(ndops.execute(builder.build())[0]) == [None, [1.5]]


def test_lists_pass_between_the_nodes_of_a_graph():
    graph = ndops.Graph()
    x, at = graph.placeholder("x", (None, 2), np.float64), graph.placeholder("at", (), np.int32)
    rows = lists.unstack_list(x)
    longer = lists.write_list(rows, lists.read_list(rows, at) * 10, lists.size_list(rows))
    stacked = lists.stack_list(lists.delete_list(lists.clone_list(longer), 0))
    assert stacked.shape == (None, 2)
    result = graph.run({"x": X / 2, "at": 1}, [stacked])[stacked.name]
    assert result.tolist() == [[1, 1.5], [2, 2.5], [10, 15]]
    slope = graph.gradients({"x": X / 2, "at": 1}, stacked, [x])["x"]
    assert slope.tolist() == [[0, 0], [11, 11], [1, 1]]
    with pytest.raises(OpError, match="got a TensorList"):
        base.identity(rows)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lists.write_list(lists.unstack_list(X), [0.5, 1], 0), "holds int64, not float64"),
        (lambda: lists.write_list(lists.unstack_list(X), X, 0), "does not fit"),
        (lambda: lists.write_list(lists.create_list(), X, -1), "negative"),
        (lambda: lists.scatter_list(lists.create_list(), (0, 1), X), "numbers of indices"),
        (lambda: lists.delete_list(lists.create_list(1), 0), "no tensor at"),
        (lambda: lists.clone_list([X]), "expected a TensorList"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(OpError, match=words):
        call()


def _pair(items):
    return base.concat((lists.read_list(items, 0), lists.read_list(items, 1)))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: lists.stack_list(lists.write_list(lists.unstack_list(x), y[0], 1)),
        lambda x, y: lists.stack_list(lists.unstack_list(y[:2].T, lists.unstack_list(x), axis=1)),
        lambda x, y: lists.pick_list(
            lists.scatter_list(lists.unstack_list(x), [1, 4, 1], y), [1, 0]
        ),
        lambda x, y: lists.gather_list(
            lists.scatter_list(lists.create_list(), -1, x * y), [2, 2, 0]
        ),
        lambda x, y: lists.gather_list(lists.clone_list(lists.unstack_list(x * y)), -1),
        lambda x, y: lists.stack_list(lists.delete_list(lists.unstack_list(x * y), -2)),
        lambda x, y: _pair(lists.split_list(x, (3,), lists.split_list(y, (1, -1)))),
    ],
)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_gradients_pass_through_lists(function, order):
    check_gradient(lambda x, y: function(x, y) ** 3, X / 5, X[::-1] / 7 + 1, order=order)


def test_each_version_of_a_long_list_keeps_its_own_elements():
    versions = [lists.create_list()]
    for at in range(1100):
        versions.append(lists.write_list(versions[-1], at, at))
    changed = lists.write_list(versions[-1], -1, 1030)
    assert [lists.size_list(versions[count]) for count in (0, 32, 33, 1100)] == [0, 32, 33, 1100]
    assert lists.stack_list(versions[-1]).tolist() == list(range(1100))
    assert lists.stack_list(changed)[1029:1032].tolist() == [1029, -1, 1031]
