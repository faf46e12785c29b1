"""What the imports, the export to ONNX and the lowering for Java share."""
