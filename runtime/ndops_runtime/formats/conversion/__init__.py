"""What the imports, the export to ONNX and the lowering for Java share.

Each of them is a conversion: it replaces the nodes of one graph with nodes of other ops, as the
mappings in the schema say.
"""
