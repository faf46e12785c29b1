"""Hold each node of a model to onnxruntime, on onnxruntime's own inputs to it.

In a quantised model a last digit can tip a value to the next level, which moves all that follows.
So whole runs differ even where every node is right.
"""

import numpy as np
import onnx
import onnxruntime
from onnx import helper

import ndops


def _all_values(model, feeds):
    whole = onnx.ModelProto()
    whole.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    del whole.graph.output[:]
    whole.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(whole.SerializeToString(), options)
    return dict(zip(names, session.run(names, feeds), strict=True))


def errors_by_node(model, feeds):
    """Each node, with its outputs' largest error: in levels, or as a share of the largest float."""
    wanted, apart, fed = _all_values(model, feeds), onnx.ModelProto(), dict(feeds)
    apart.CopyFrom(model)
    for node in apart.graph.node:
        fed |= {f"{name} fed": wanted[name] for name in node.input if name in wanted}
        node.input[:] = [f"{name} fed" if name in wanted else name for name in node.input]
    del apart.graph.input[:], apart.graph.output[:], apart.graph.value_info[:]
    apart.graph.input.extend(
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in fed.items()
    )
    apart.graph.output.extend(onnx.ValueInfoProto(name=name) for name in wanted)
    found = ndops.Graph.from_onnx(apart).run(fed)
    for node in model.graph.node:
        yield node, max(_error(found[name], wanted[name]) for name in node.output if name)


def _error(found, wanted):
    assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
    differs = (found != wanted) & ((found == found) | (wanted == wanted))
    gap = np.abs(found[differs].astype(float) - wanted[differs]).max(initial=0)
    is_float = wanted.dtype.kind == "f"
    return gap / np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-30) if is_float else gap
