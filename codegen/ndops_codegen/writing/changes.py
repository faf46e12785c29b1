"""Compare what should be in a folder with what is there."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..problems import CommandError
from .ownership import Owner, normalized, owner, stamped

_PROJECT_MARKERS = (
    ".git",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pom.xml",
    "package.json",
    "Cargo.toml",
    "pyvenv.cfg",
)


class Target(NamedTuple):
    """A folder, and the files that belong in it."""

    folder: Path
    files: Mapping[str, str]
    patterns: tuple[str, ...]
    """Where an earlier run may have left files."""


class Change(NamedTuple):
    path: Path
    old: bytes | None
    new: str | None
    obstacle: str = ""
    """Why the change needs --force."""


def check_folder(folder: Path) -> None:
    """Refuse a folder that is plainly something else than a place for generated files."""
    existing = next(filter(os.path.lexists, (folder, *folder.absolute().parents)))
    if not existing.exists():
        raise CommandError(f"{existing} is a symbolic link that leads nowhere, or to itself")
    if not existing.is_dir():
        raise CommandError(f"{existing} is a file, and the output must be a folder")
    marker = next((name for name in _PROJECT_MARKERS if (folder / name).exists()), None)
    if marker or folder.resolve() in (Path.home().resolve(), Path(folder.resolve().anchor)):
        what = f"a project's root, since it holds {marker}" if marker else "a home or root folder"
        raise CommandError(
            f"{folder} is {what}. Name the package's own folder, such as {folder / 'my_ops'}"
        )


def changes_for(target: Target) -> list[Change]:
    found = {
        path.relative_to(target.folder).as_posix()
        for pattern in target.patterns
        for path in target.folder.glob(pattern)
        if path.is_file()
    }
    changes = []
    for name in sorted({*found, *target.files}):
        path = target.folder / name
        if path.is_dir() or path.parent.is_file():
            raise CommandError(
                f"{path if path.is_dir() else path.parent} is in the way of {name}; move it"
            )
        new = stamped(name, target.files[name]) if name in target.files else None
        old = path.read_bytes() if path.exists() else None
        text = None if old is None else normalized(old)
        if text == new:
            continue
        holder = Owner.GENERATOR if text is None else owner(name, text)
        if holder is Owner.USER and new is None:
            continue
        obstacle = {
            Owner.GENERATOR: "",
            Owner.EDITED: "was edited after it was generated",
            Owner.USER: "was not written by ndops",
        }[holder]
        changes.append(Change(path, old, new, obstacle))
    return changes
