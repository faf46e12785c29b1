"""The generator: read, check, model, render, write. Private: use the `ndops` command."""
