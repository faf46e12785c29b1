"""Imported nodes with random options give what onnxruntime does."""

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from onnx import helper, numpy_helper

import ndops
from ndops_runtime.values.specs import fits

from .random_nodes import RECIPES, Lots

COUNT = 9
onnxruntime.set_default_logger_severity(4)


def case_of(recipe, number):
    """A model and its feeds. By turns: fixed sizes, a free first input, and all inputs fed."""
    op_type, arrays, attributes = RECIPES[recipe](Lots(f"{recipe} {number}"))
    opset, count = attributes.pop("opset", 21), attributes.pop("outputs", 1)
    names = ["" if array is None else f"x{at}" for at, array in enumerate(arrays)]
    given = {name: np.asarray(array) for name, array in zip(names, arrays, strict=True) if name}
    feeds = given if number % 3 == 2 else {"x0": given["x0"]}
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(array.dtype),
            [None] * array.ndim if name == "x0" and number % 3 else array.shape,
        )
        for name, array in feeds.items()
    ]
    constants = [numpy_helper.from_array(given[name], name) for name in given if name not in feeds]
    node = helper.make_node(op_type, names, [f"y{at}" for at in range(count)], **attributes)
    outputs = list(map(helper.make_empty_tensor_value_info, node.output))
    graph = helper.make_graph([node], recipe, inputs, outputs, constants)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10
    ), feeds


def by_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def assert_agrees(model, feeds, expected):
    graph, (node,) = ndops.Graph.from_onnx(model), model.graph.node
    found = graph.run(feeds, list(node.output))
    for name, wanted in zip(node.output, expected, strict=True):
        assert_allclose(found[name], wanted, 1e-7, 1e-4, err_msg=str(node), strict=True)
        assert fits(graph[name].shape, wanted.shape) and graph[name].ndim is not None


@pytest.mark.parametrize("recipe", RECIPES)
def test_against_onnxruntime(recipe):
    for number in range(COUNT):
        model, feeds = case_of(recipe, number)
        assert_agrees(model, feeds, by_onnxruntime(model, feeds))
