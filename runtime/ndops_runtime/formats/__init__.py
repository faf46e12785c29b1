"""Model files: ONNX, TensorFlow and SameDiff. Each format reads or writes a plain `Model`."""
