"""ONNX models: `importing` reads them, and `exporting` writes them."""
