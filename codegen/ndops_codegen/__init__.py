"""The generator. It is private: use the `ndops` command.

A schema passes through four packages in turn. `reading` parses its files, `checking` turns them
into the immutable `model`, `rendering` makes the text of each file, and `writing` saves it.
"""
