"""Paths as the commands show and store them."""

import os
from pathlib import Path


def relative_path(path: str | Path, start: str | Path = os.curdir) -> str:
    """The way from `start` to `path`, or the absolute path if it is on another Windows drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)
