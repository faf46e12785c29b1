"""Python functions that the mappings in schema/tensorflow call, where a formula is not enough."""
