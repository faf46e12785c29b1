"""Mappings: the ops of ONNX and TensorFlow, stated in those of the catalogue."""
