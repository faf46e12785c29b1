"""Python functions that the mappings in schema/onnx_export call, where a formula is not enough."""
