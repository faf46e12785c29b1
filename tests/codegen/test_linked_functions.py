"""A linked function calls the catalogue's, and gives what the route by slots gives."""

import inspect
import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops_runtime.ops.linking import linked_op, route_cache
from tests.support.linked_routes import disagreement, drawn_call
from tests.support.samples import rebuilt, samples_of
from tests.support.schemas import ROLL, arg, op, scraped

X = np.arange(12.0).reshape(3, 4)
WINDOW = "kH kW sH sW pH pW dH dW isSameMode isNCHW"
SCHEMA = ROLL + "".join(
    [
        scraped("add", inputs="input y unread", b="inPlace", d="dataType"),
        scraped("add_scalar", inputs="input", t="number"),
        scraped("batchnorm", inputs="input mean variance gamma", i="applyScale applyOffset"),
        scraped("bitcast", inputs="input", i="newType"),
        scraped("concat", inputs="input concatDimension", i="concatDimension", b="isDynamicAxis"),
        scraped("conv2d", inputs="input weights bias", i=WINDOW),
        scraped("conv2d_bp", inputs="input weights bias", i=WINDOW),
        scraped("fill", inputs="shapeArray", t="value"),
        scraped("gather", inputs="input indices intArgs", i="dimensions"),
        scraped("matmul", inputs="input y", b="transposeX", i="transX transY", t="alpha"),
        scraped("onehot", inputs="input depth on off", i="dimensions depth", t="on off"),
        scraped("randomuniform", inputs="shape", i="dtype seed", t="min max"),
        scraped("range", inputs="from to step", i="from to step", t="from to step"),
        scraped("read_list", inputs="list", i="index"),
        scraped("reduce_sum", inputs="input dimensions", i="dimensions", b="keepDims"),
        scraped("repeat", inputs="input", i="dimensions"),
        scraped("slice", inputs="input b e", i="size"),
        scraped("split", inputs="a b", i="numSplit dimensions", d="dtype"),
        scraped("top_k", inputs="input", i="k", t="k", d="dtype"),
        scraped("xw_plus_b", inputs="input w b", i="aTranspose"),
        op("softmax", arg("input", "INPUT_TENSOR"), arg("dimension", "INT64", 0, "int64Value: 0")),
    ]
)


@pytest.fixture
def linked(project):
    return project.load(SCHEMA)


@pytest.fixture
def readings(monkeypatch):
    """The name of the op, for each call that is read by its slots."""
    names, read_call = [], linked_op.read_call
    for module in (linked_op, route_cache):
        monkeypatch.setattr(
            module, "read_call", lambda own, *rest: names.append(own.name) or read_call(own, *rest)
        )
    return names


def test_the_schema_has_each_kind_of_meaning(linked):
    classes = map(linked.op_class, linked.op_names())
    meanings = [one.meaning for cls in classes for one in cls.descriptor.parameters if one.meaning]
    roles = {"value", "flag", "implied", "slot", "result_dtype", "not_in_place", "unread"}
    assert {meaning.role for meaning in meanings} == roles
    for field in ("part", "by_name", "is_misnomer", "is_inverted"):
        assert any(getattr(meaning, field) for meaning in meanings)


def test_each_function_agrees_with_its_slots(linked):
    rng = np.random.default_rng(0)
    for name in linked.op_names():
        cls, computed = linked.op_class(name), 0
        starts = [rebuilt(sample, linked, name=name).arguments for sample in samples_of(name)]
        for turn in range(80):
            args, kwargs = drawn_call(cls, starts[turn % len(starts)], rng)
            failure, has_result = disagreement(linked, cls, args, kwargs)
            assert not failure
            computed += has_result
        assert computed > 10, name


def test_plain_values_go_straight_to_the_catalogues_function(linked, readings):
    assert "_linalg.matmul(" in inspect.getsource(linked.linalg.matmul)
    assert_array_equal(linked.linalg.matmul(X, X, trans_y=1, alpha=2), 2 * X @ X.T)
    assert_array_equal(linked.math.reduce_sum(X, [1], keep_dims=True), X.sum(1, keepdims=True))
    assert_array_equal(linked.base.concat([X, X], 1), np.hstack([X, X]))
    assert linked.cnn.conv2d(np.ones((1, 1, 4, 4)), np.ones((2, 2, 1, 1)), s_w=2).shape[2:] == (
        3,
        2,
    )
    assert type(linked.nn.top_k(X, k=2)) is linked.nn.TopK
    assert readings == []


def test_slots_are_read_once_for_calls_that_differ_only_in_their_elements(linked, readings):
    assert_array_equal(linked.math.add(X, X, data_type="int8"), 2 * X)
    assert_array_equal(linked.math.add(X, -3 * X, data_type="int8"), -2 * X)
    for items in ([1, 2, 3], [4, 5, 6]):
        assert_array_equal(linked.base.roll(items, shift=1), np.roll(items, 1))
    assert readings == ["add", "roll"]


def test_a_remembered_reading_serves_no_other_value(linked):
    shift = np.array(1)
    for shift[...] in (1, 2):
        assert_array_equal(linked.base.roll(X, shift), np.roll(X, shift))
    for zero in (0.0, -0.0):
        filled = linked.base.fill([1], value=zero)
        assert math.copysign(1, filled[0]) == math.copysign(1, zero)
    for indices in ([0, 1], [2, 0], np.array([1, 1]), np.array([0, 2])):
        assert_array_equal(linked.base.gather(X, indices), X[indices])


def test_remembered_readings_are_bounded(linked, monkeypatch):
    monkeypatch.setattr(route_cache, "_MOST_ROUTES", 4)
    for shift in range(10):
        assert_array_equal(linked.base.roll(X, shift=shift), np.roll(X, shift))
    assert len(route_cache._routes) <= 4


def test_two_names_at_their_defaults_excuse_no_later_conflict(linked):
    assert linked.math.reduce_sum(X, keep_dims=False, keepdims=False) == X.sum()
    with pytest.raises(ndops.OpError, match="both give"):
        linked.math.reduce_sum(X, keep_dims=True, keepdims=False)


def test_none_for_one_name_keeps_the_schemas_default_for_another(linked):
    assert_array_equal(linked.nn.softmax(X, axis=1), ndops.nn.softmax(X, axis=1))
    assert_array_equal(linked.nn.softmax(X, axis=None), ndops.nn.softmax(X, axis=0))


def test_a_variable_under_any_name_adds_a_node_of_the_linked_class(linked):
    graph = ndops.Graph()
    x, axis = graph.variable("x", X), graph.constant("axis", np.array(1))
    made = {
        linked.ops.Add: linked.math.add(X, x),
        linked.ops.ReduceSum: linked.math.reduce_sum(X, axis=axis),
        linked.ops.Concat: linked.base.concat([X, x], 1),
        linked.ops.TopK: linked.nn.top_k(X, axis).values,
    }
    assert [type(result.op) for result in made.values()] == list(made)


def test_a_traced_function_draws_afresh(linked):
    draw = ndops.function(lambda x: x + linked.random.randomuniform([3, 4]))
    assert not np.array_equal(draw(X), draw(X))
