"""Ops, and the graph that they stand in."""
