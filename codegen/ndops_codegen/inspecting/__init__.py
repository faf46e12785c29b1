"""Compare the Python beside a schema with what the schema asks of it, without running it."""
