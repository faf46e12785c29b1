"""Check schema messages, and build the immutable model from them."""
