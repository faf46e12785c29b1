"""Rewrite what a plan computes into something faster, in a private copy of the graph."""
