"""What importing ONNX and TensorFlow have in common."""
