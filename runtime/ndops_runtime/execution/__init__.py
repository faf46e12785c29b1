"""Compile a block, and run it."""
