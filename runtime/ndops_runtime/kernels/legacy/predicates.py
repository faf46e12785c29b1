"""Comparisons of two scalars. Their definitions in the schema need no kernels."""
