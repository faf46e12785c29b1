"""Work around a fault of onnxruntime's optimizer, which makes it refuse some int8 models.

If a node such as Reshape reads dequantised int8, the optimizer quantises its result again. It then
changes only the new node's zero point to uint8, and from opset 21 on the two dtypes clash. A `Max`
of one operand before that node is a copy which stops the optimizer.
"""

from __future__ import annotations

from collections.abc import Callable, Set

import onnx

_MOVING = ("MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze")


def shield(graph: onnx.GraphProto, signed: Set[str], fresh_name: Callable[[str], str]) -> None:
    """`signed` names the initializers of int8."""
    signed = signed | {
        node.output[0]
        for node in graph.node
        if node.op_type == "Constant" and node.attribute[0].t.data_type == onnx.TensorProto.INT8
    }
    floats = {
        node.output[0]
        for node in graph.node
        if node.op_type == "DequantizeLinear" and not signed.isdisjoint(node.input[2:])
    }
    quantized = {node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    for at, node in reversed(list(enumerate(graph.node))):
        for attribute in (one for one in node.attribute if one.HasField("g")):
            shield(attribute.g, signed, fresh_name)
        if node.op_type in _MOVING and node.input[0] in floats and node.output[0] not in quantized:
            source, node.input[0] = node.input[0], fresh_name(f"{node.input[0]}/copy")
            graph.node.insert(at, onnx.helper.make_node("Max", [source], node.input[:1]))
