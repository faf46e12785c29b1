"""Arithmetic that kernels of many families share."""
