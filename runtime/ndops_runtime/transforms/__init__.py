"""Functions from nodes to nodes."""
