"""What only the imports of ONNX and TensorFlow use: the importer, and its choice of weights."""
