"""What the formulas of schema/onnx_export cannot say."""
