"""Casts to one fixed dtype each. Their definitions in the schema need no kernels."""
