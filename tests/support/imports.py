"""Small ONNX models, and how their imports are held to onnxruntime."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper

import ndops

_IR_VERSION = 10


def parsed(text, opset=17, **weights):
    """A model from ONNX's own text form: a graph, then any functions."""
    opsets = f'["" : {opset}, "acme" : 1, "ai.onnx.ml" : 1]'
    model = onnx.parser.parse_model(f"<ir_version: {_IR_VERSION}, opset_import: {opsets}> {text}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()
    )
    return model


def one_node(op_type, opset, inputs, /, outputs=1, form="fixed", **attributes):
    """The model and its feeds. None stands for an absent input.

    In the form "constants", all inputs but the first are initializers. "free" is that too, and
    declares no size.
    """
    domain, _, op_type = op_type.rpartition("::")
    names = ["" if array is None else f"x{at}" for at, array in enumerate(inputs)]
    arrays = {name: np.asarray(array) for name, array in zip(names, inputs, strict=True) if name}
    feeds = {name: array for name, array in arrays.items() if form == "fixed" or name == "x0"}
    results = [f"y{at}" for at in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op_type, names, results, domain=domain, **attributes)],
        "one",
        [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(array.dtype),
                [None] * array.ndim if form == "free" else array.shape,
            )
            for name, array in feeds.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in results],
        [numpy_helper.from_array(arrays[name], name) for name in arrays if name not in feeds],
    )
    opsets = [helper.make_opsetid(domain, opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), feeds


def by_onnxruntime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    session = onnxruntime.InferenceSession(source, options)
    names = [declared.name for declared in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def check_import(model, feeds, tolerance=1e-5):
    """The import gives onnxruntime's outputs, in the shapes and dtypes that it inferred."""
    graph, wanted = ndops.Graph.from_onnx(model), by_onnxruntime(model, feeds)
    found = graph.run(feeds)
    assert list(found) == list(wanted)
    for name, array in wanted.items():
        assert (found[name].shape, found[name].dtype) == (array.shape, array.dtype)
        assert graph[name].dtype == array.dtype
        if graph[name].shape is not None:
            sizes = zip(graph[name].shape, array.shape, strict=True)
            assert all(inferred in (None, size) for inferred, size in sizes)
        scale = np.abs(array.astype(float)).max(initial=1e-3)
        np.testing.assert_allclose(found[name], array, rtol=0, atol=tolerance * scale)
    return graph
