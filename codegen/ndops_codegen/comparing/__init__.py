"""What changes for callers between two schemas, in Python's terms."""
