"""Import an ONNX model. The mappings in schema/onnx say what each op becomes."""
