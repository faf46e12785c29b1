"""Derive a schema from libnd4j's C++ source."""
