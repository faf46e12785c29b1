"""Compare a user's kernel modules with what the schema expects of them, without running them."""
