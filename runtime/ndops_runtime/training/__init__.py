"""`fit` and its optimizers."""
