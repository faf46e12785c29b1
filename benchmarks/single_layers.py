"""Layers that are hard for NumPy, each as an ONNX model of one node, against onnxruntime."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .measure import Row
from .models import speed

_generator = np.random.default_rng(0)


def _normal(*shape: int, dtype=np.float32) -> np.ndarray:
    return _generator.standard_normal(shape).astype(dtype)


def _ratio(op: str, feeds: dict, constants: dict, outputs: int = 1, **attributes) -> float:
    """The node's inputs are the feeds and then the constants."""
    names = [f"y{at}" for at in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, [*feeds, *constants], names, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [onnx.ValueInfoProto(name=name) for name in names],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    is_half = any(x.dtype == np.float16 for x in feeds.values())
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(onnx.shape_inference.infer_shapes(model), path := Path(folder, "model.onnx"))
        return speed(path, feeds, tolerance=2e-3 if is_half else 1e-4)


def _depthwise(channels: int, side: int, kernel: int) -> Row:
    constants = {"weights": _normal(channels, 1, kernel, kernel), "bias": _normal(channels)}
    feeds = {"x": _normal(1, channels, side, side)}
    ratio = _ratio("Conv", feeds, constants, group=channels, pads=[kernel // 2] * 4)
    work = f"Depthwise {kernel}x{kernel}, {channels} channels of {side}x{side}"
    return Row(work, "onnxruntime", ratio, 5)


def _gru() -> float:
    shapes = {"w": (1, 600, 128), "r": (1, 600, 200), "b": (1, 1200)}
    constants = {name: _normal(*shape) / 20 for name, shape in shapes.items()}
    feeds = {"x": _normal(100, 8, 128)}
    return _ratio("GRU", feeds, constants, 2, hidden_size=200, linear_before_reset=1)


def _half_layer() -> float:
    weights = _normal(1024, 4096, dtype=np.float16) / 32
    return _ratio("MatMul", {"x": _normal(1, 1024, dtype=np.float16)}, {"weights": weights})


def _suppression() -> float:
    corners = _generator.uniform(0, 600, (1, 2000, 2))
    boxes = np.concatenate([corners, corners + _generator.uniform(20, 200, corners.shape)], -1)
    feeds = {"boxes": np.float32(boxes), "scores": _generator.random((1, 1, 2000), np.float32)}
    return _ratio("NonMaxSuppression", feeds, {"most": [2000], "overlap": np.float32([0.5])})


def rows() -> list[Row]:
    top_k = _ratio("TopK", {"x": _normal(1, 32_000)}, {"k": [50]}, 2)
    return [
        Row("A GRU of 200 units, 8 x 100 steps", "onnxruntime", _gru(), 2),
        Row("One token through a float16 layer, 1,024 x 4,096", "onnxruntime", _half_layer(), 2),
        Row("The top 50 of 32,000", "onnxruntime", top_k, 3),
        Row("Non-maximum suppression of 2,000 boxes", "onnxruntime", _suppression(), 5),
        # As in EfficientNet-B0, and then as in ConvNeXt.
        *(_depthwise(*sizes, 5) for sizes in [(240, 28), (672, 14)]),
        *(_depthwise(*sizes, 7) for sizes in [(96, 56), (384, 14)]),
    ]
