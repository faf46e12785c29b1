"""Attention and rotary embeddings have no kernels: they run by their definitions."""
