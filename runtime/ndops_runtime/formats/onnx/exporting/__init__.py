"""Write a graph as an ONNX model. The mappings in schema/onnx_export say what each op becomes."""
