"""What a formula may ask about the export that is running."""

from __future__ import annotations

from .. import onnx_ops


def opset() -> int:
    return onnx_ops.OPSET.get()
