"""Python functions that the mappings in schema/java call, where a formula is not enough."""
