"""Graphs of ops, as in ND4J's SameDiff."""
