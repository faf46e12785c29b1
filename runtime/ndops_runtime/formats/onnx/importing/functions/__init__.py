"""Python functions that the mappings in schema/onnx call, where a formula is not enough."""
