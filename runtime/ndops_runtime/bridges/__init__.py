"""Traced functions as ops of torch and of JAX. Only these modules import those."""
