"""Run exported graphs in onnxruntime."""

import functools

import numpy as np
import onnx
import onnxruntime

import ndops
from ndops_runtime.formats.onnx.exporting.forms import mappings
from ndops_runtime.testing.variants import on_placeholders
from tests.support.samples import assert_same_results, samples_of

_KNOWN_SIZES = "for known sizes"
EXPORT_LIMITS = {
    "bitcast": "floats from opset 26",
    "depthwise_conv2d": "for a known number of channels",
    "sconv2d": "for a known number of channels",
    "diag": "a matrix only for known sizes",
    "image_resize": f"bilinear and nearest; other methods {_KNOWN_SIZES}",
    "resize_images": f"bilinear and nearest; other methods {_KNOWN_SIZES}",
    "resize_area": _KNOWN_SIZES,
    "resize_bicubic": _KNOWN_SIZES,
    "non_max_suppression": "not for float64",
    "batched_non_max_suppression": "not for float64",
    "scatter_div": "for floats",
    "random_shuffle": "not for a scalar",
    "cast": "not to or from strings",
}
"""The ops of which only some calls can be exported."""


@functools.cache
def is_exported(name):
    """Whether the op has a mapping, a definition whose ops can be exported, or a fixed value."""
    descriptor = ndops.op_class(name).descriptor
    takes_tensors = any(parameter.input_index is not None for parameter in descriptor.parameters)
    if name in mappings() or (takes_tensors and not descriptor.definition):
        return name in mappings()
    try:
        exported_call(samples_of(name)[0])
    except ndops.GraphError:
        return False
    return True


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


def exported_call(op, shapes="fixed shapes", *, options=False):
    """A model of the one op, whose tensors are its inputs; and the feeds."""
    graph, feeds, symbolic = on_placeholders(op, shapes, options=options)
    outputs = graph.apply(symbolic)
    return graph.to_onnx(outputs=outputs), feeds


def assert_exports(graph, *runs, outputs=None, opset=None, tolerance=1e-5):
    """The model gives the graph's own values on each set of feeds. It returns the model."""
    model = graph.to_onnx(outputs=outputs, opset=opset)
    for feeds in runs:
        wanted, exported = graph.run(feeds, outputs), run_model(model, feeds)
        assert list(exported) == list(wanted)
        assert_same_values(exported.values(), wanted.values(), tolerance)
    return model


def assert_same_values(exported, wanted, tolerance=1e-5):
    """A sequence holds only the written elements of a list."""
    for got, own in zip(exported, wanted, strict=True):
        is_list = isinstance(own, ndops.TensorList)
        elements = [element for _, element in own.entries()] if is_list else [own]
        assert_same_results(got if is_list else [got], elements, tolerance)
