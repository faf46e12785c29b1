"""What the mappings in schema/onnx cannot say in formulas."""
