"""TensorFlow's graphs and saved models. docs/tensorflow.md describes what is read, and how."""
