"""Run exported graphs in onnxruntime."""

import numpy as np
import onnx
import onnxruntime

import ndops
from ndops_runtime.testing.variants import on_placeholders


def session_of(model):
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(source, options)


def run_model(model, feeds):
    """The outputs by name. `model` is a ModelProto or a path."""
    session = session_of(model)
    fed = {slot.name: _for_onnxruntime(feeds[slot.name]) for slot in session.get_inputs()}
    values = map(_from_onnxruntime, session.run(None, fed))
    return dict(zip((slot.name for slot in session.get_outputs()), values, strict=True))


def _for_onnxruntime(value):
    if isinstance(value, ndops.TensorList):
        return list(value)
    array = np.array(value, order="C")
    return array.astype(object) if array.dtype.kind == "U" else array


def _from_onnxruntime(value):
    if isinstance(value, list):
        return [_from_onnxruntime(element) for element in value]
    return value.astype(str) if value.dtype == object else value


def exported_call(op, shapes="fixed shapes", *, options=False, opset=None):
    """A model of the one op, whose tensors are its inputs; and the feeds."""
    graph, feeds, symbolic = on_placeholders(op, shapes, options=options)
    outputs = graph.apply(symbolic)
    return graph.to_onnx(outputs=outputs, opset=opset), feeds
