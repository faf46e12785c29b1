"""Every op as a graph node: its inferred shapes, its values and its gradient."""

import pickle

import numpy as np
import pytest

import ndops
from ndops.testing import check_gradient
from ndops_runtime.values.dtypes import is_float
from ndops_runtime.values.specs import fits
from tests.support.samples import (
    assert_same_results,
    each_op,
    is_random,
    map_tensors,
    rebuilt,
    samples_of,
    with_floats,
)

SHAPES = {
    "fixed": lambda shape: shape,
    "free first axis": lambda shape: (None, *shape[1:]) if shape else (),
    "all free": lambda shape: (None,) * len(shape),
    "unknown rank": lambda shape: None,
}


def tensor_options(op):
    """The options that ND4J also takes as inputs."""
    return {
        each.name: each
        for each in op.descriptor.parameters
        if each.kind not in ("tensor", "tensor_list")
        and each.input_index is not None
        and op.arguments[each.name] is not None
    }


def in_graph(op, declared, options=False):
    """The op on placeholders, and their feeds."""
    graph, feeds = ndops.Graph(), {}

    def placeholder(array, _=None):
        name = f"input {len(feeds)}"
        feeds[name] = array
        return graph.placeholder(name, declared(array.shape), array.dtype)

    node = map_tensors(op, placeholder)
    for name, parameter in tensor_options(op).items() if options else ():
        value = op.arguments[name]
        if parameter.choices:
            value = parameter.choices.index(value)
        if parameter.kind == "scalar" and type(value) in (int, float):
            value = np.asarray(
                value, op.output_specs()[0].dtype if type(value) is float else np.int32
            )
        if parameter.kind != "dtype":
            node = node.replace(
                **{
                    name: placeholder(
                        np.asarray(value, int if value == () else None)
                        if isinstance(value, tuple)
                        else np.asarray(value)
                    )
                }
            )
    return graph, feeds, node


def assert_runs_as_eagerly(op, graph, feeds, node):
    try:
        outputs = graph.apply(node)
    except ndops.OpError as error:
        # The one fair refusal: a graph must know how many outputs a node has.
        assert "must be known" in str(error), error
        return None
    copy = pickle.loads(pickle.dumps(graph))
    results = list(copy.run(feeds, [each.name for each in outputs]).values())
    for output, result in zip(outputs, results, strict=True):
        assert output.dtype == result.dtype or output.dtype.kind == result.dtype.kind == "U", op
        assert isinstance(result, ndops.TensorList) or fits(output.shape, result.shape), (
            op,
            output,
        )
    if not is_random(op):
        assert_same_results(results, ndops.execute(op))
    return outputs


@each_op()
def test_inferred_shapes_fit_whatever_is_known(name):
    for op in samples_of(name):
        for declared in SHAPES.values():
            assert_runs_as_eagerly(op, *in_graph(op, declared))


@each_op()
def test_options_may_be_variables(name):
    for op in filter(tensor_options, samples_of(name)):
        graph, feeds, node = in_graph(op, SHAPES["fixed"], options=True)
        assert_runs_as_eagerly(op, graph, feeds, node)
        assert_runs_as_eagerly(op, graph, feeds, rebuilt(node))


def has_rule(op):
    return type(op).do_diff is not ndops.Op.do_diff


def float_inputs(op):
    found = []
    map_tensors(op, lambda array, parameter: found.append((array, parameter)) or array)
    return list(
        {
            each.name: None
            for array, each in found
            if is_float(array.dtype) and each.dtypes not in ("indices", "booleans")
        }
    )


def is_differentiable(op):
    return float_inputs(op) and any(is_float(spec.dtype) for spec in op.output_specs())


@each_op()
def test_gradient(name):
    samples = list(filter(is_differentiable, samples_of(name)))
    if samples and not has_rule(samples[0]):
        assert samples[0].descriptor.no_gradient, "give it a gradient, or the reason for none"
        with pytest.raises(ndops.MissingGradientError, match=name):
            check_gradient(samples[0])
        return
    for op in samples:
        if all(
            spec.dtype == np.float64
            for spec in with_floats(op, np.float64).output_specs()
            if is_float(spec.dtype)
        ):
            check_gradient(op)
        else:  # the op itself rounds to a narrower type
            check_gradient(op, step=0.125, tolerance=0.05)


@each_op()
def test_gradient_with_free_axes_and_variable_options(name):
    """A rule must not lean on what only fixed shapes and plain options tell it."""
    for op in samples_of(name):
        if not has_rule(op) or not is_differentiable(op) or is_random(op):
            continue
        found = []
        for declared, options in (("fixed", False), ("free first axis", False), ("fixed", True)):
            graph, feeds, node = in_graph(with_floats(op, np.float64), SHAPES[declared], options)
            wrt = [
                each
                for key in float_inputs(op)
                for each in _members(node.arguments[key])
                if is_float(each.dtype)
            ]
            try:
                losses = [each * each for each in graph.apply(node) if is_float(each.dtype)]
                found.append(list(graph.gradients(feeds, losses, wrt).values()))
            except ndops.OpError as error:
                assert "must be known" in str(error), error
        for gradients in found[1:]:
            assert_same_results(gradients, found[0])


def _members(value):
    return value if isinstance(value, tuple) else [value]
