"""The `ndops` command and its subcommands."""
