"""Each op reads an axis as NumPy does: a negative one from the end, and an empty list as none."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndops
from ndops import Graph, OpError, base, math, ops
from ndops.testing import check_op
from tests.support.exports import assert_exports, is_exported
from tests.support.samples import assert_same_results, is_random, rebuilt, samples_of

X = np.array([[1.0, -2.0, 3.0], [-4.0, 5.0, 6.0]])
GAINS_AN_AXIS = ("stack", "expand_dims", "onehot")
AXES = [
    (name, parameter)
    for name in ndops.op_names()
    for parameter in ndops.op_class(name).descriptor.parameters
    if parameter.name.endswith(("axis", "axes"))
]
WITH_OPTIONAL_AXES = [
    name
    for name, parameter in AXES
    if parameter.name == "axis" and parameter.many and parameter.default is None
    if name not in ("batchnorm", "batchnorm_bp", "interpolate", "interpolate_bp")
]


def results_or_none(op, **changes):
    with contextlib.suppress(OpError), np.errstate(all="ignore"):
        seed = {"seed": 1} if is_random(op) else {}
        results = ndops.execute(op.replace(**changes, **seed))
        is_list = isinstance(results[0], ndops.TensorList)
        return tuple(results[0]) if is_list else results
    return None


def rank_for(op, parameter):
    if op.op_name == "evaluate_reduction_shape":
        return np.size(op.arguments["shape"])
    first = op.arguments["y" if parameter.name == "y_axes" else op.descriptor.parameters[0].name]
    return np.ndim(first[0] if isinstance(first, tuple) else first) + (op.op_name in GAINS_AN_AXIS)


def test_a_negative_axis_counts_from_the_end():
    for name, parameter in AXES:
        compared = 0
        for op in samples_of(name):
            if not (rank := rank_for(op, parameter)):
                continue
            given = op.arguments[parameter.name]
            positive = np.mod(rank - 1 if given in (None, ()) else given, rank)
            wanted = results_or_none(op, **{parameter.name: positive.tolist()})
            found = results_or_none(op, **{parameter.name: (positive - rank).tolist()})
            assert (wanted is None) == (found is None), op
            if wanted is not None:
                assert_same_results(found, wanted)
                compared += 1
        assert compared, name


def with_no_axis(name):
    """A call of the op on X, or a tensor like it, with `axis=()`."""
    op = samples_of(name)[0]
    tensors = {"x": np.abs(X), "y": X[::-1] ** 2, "grad_output": X + 0.5}
    changes = {key: tensors[key] for key in tensors if op.arguments.get(key) is not None}
    changes |= {"roll": {"shift": 1}, "norm": {"mode": "l2"}}.get(name, {})
    return op.replace(**changes, axis=())


@pytest.mark.parametrize("name", WITH_OPTIONAL_AXES)
def test_an_empty_axis_leaves_each_element_alone(name):
    op = with_no_axis(name)
    tensors = {key: value for key, value in op.arguments.items() if isinstance(value, np.ndarray)}
    spare = op.replace(**{key: value[..., None] for key, value in tensors.items()}, axis=-1)
    with np.errstate(all="ignore"):
        results = ndops.execute(op)
        assert_same_results(results, [one.reshape(X.shape) for one in ndops.execute(spare)])
        check_op(op, skip=["forms", "graph", "gradient", "empty"])
        graph = Graph()
        outputs = graph.apply(op.replace(x=graph.placeholder("x", (None, 3), np.float64)))
        if is_exported(name):
            assert_exports(graph, {"x": op.arguments["x"]}, outputs=outputs)


def test_an_empty_axis_is_numpys():
    assert_array_equal(math.reduce_sum(X, ()), X.sum(()))
    assert_array_equal(math.reduce_variance(X, []), X.var(()))
    assert_array_equal(base.roll(X, 1, axis=()), np.roll(X, 1, ()))
    assert base.squeeze(X[None], ()).shape == np.squeeze(X[None], ()).shape
    assert math.sufficient_statistics(X, ()).n == 1
    assert base.reduction_shape([2, 3], []).tolist() == [2, 3]
    with pytest.raises(OpError):
        base.transpose(X, ())
    with pytest.raises(OpError, match=r"requires .*len\(axis\) > 0"):
        ndops.nn.batch_norm(X, np.zeros(3), np.ones(3), axis=())


@pytest.mark.parametrize("function", [math.reduce_mean, math.reduce_max, base.squeeze])
def test_a_fed_axis_may_be_empty_in_a_run_its_gradient_and_its_export(function):
    graph = Graph()
    x, axes = graph.placeholder("x", (None, 3), float), graph.placeholder("axes", (None,), int)
    y = function(x, axes).rename("y")
    runs = [{"x": X[:1], "axes": np.array(listed, int)} for listed in ([], [0], [-2])]
    assert_array_equal(graph.run(runs[0], y)["y"], X[:1])
    assert_array_equal(graph.gradients(runs[0], y, ["x"])["x"], np.ones((1, 3)))
    assert_exports(graph, *runs, outputs=[y])


def test_slots_take_an_empty_axis_for_all():
    graph = Graph()
    x, axes = graph.placeholder("x", None, float), graph.placeholder("axes", (None,), int)
    y = rebuilt(ops.ReduceSum(x, axes)).output_variable().rename("y")
    runs = [{"x": X, "axes": np.array(listed, int)} for listed in ([], [1])]
    assert [graph.run(feeds, y)["y"].tolist() for feeds in runs] == [9, [2, 7]]
    assert_exports(graph, *runs, outputs=[y])
    with pytest.raises(OpError, match="cannot hold an empty axis"):
        rebuilt(ops.ReduceSum(X, ()))
