"""Carry out changes so that a failure changes nothing and a kill leaves no half file."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from ..problems import Refusal
from .plan import Change

_DRAFT = ".ndops-draft"


def taking_turns(folder: Path) -> filelock.BaseFileLock:
    """A lock that holds `folder` against other runs. The system lets go if this one is killed."""
    # It lies outside the folder, which goes into git. One user may not open another's file there.
    key = os.fsencode(os.path.expanduser("~") + os.path.normcase(os.path.realpath(folder)))
    name = f"ndops-{hashlib.sha256(key).hexdigest()[:16]}.lock"
    return filelock.FileLock(Path(tempfile.gettempdir(), name))


@contextlib.contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make `folder`, and take it away again if the run fails."""
    missing = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    if missing:
        _check_writable(missing[-1].parent)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for parent in missing:
            with contextlib.suppress(OSError):
                parent.rmdir()
        raise


def _check_writable(folder: Path) -> None:
    # The mode is read too, since root may write to a folder that is marked read-only.
    if not os.access(folder, os.W_OK) or not folder.stat().st_mode & 0o222:
        raise Refusal(f"{folder} is read-only, so nothing was written")


def remove_drafts(folder: Path) -> None:
    """Clear away what a killed run left."""
    for pattern in (f".*{_DRAFT}", f"ops/.*{_DRAFT}"):
        for draft in folder.glob(pattern):
            draft.unlink()


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}{_DRAFT}")


def apply_changes(changes: Sequence[Change]) -> None:
    """Write every new text beside its file first, then rename them all into place."""
    done: list[Change] = []
    with contextlib.ExitStack() as folders:
        for folder in sorted({change.path.parent for change in changes}):
            folders.enter_context(_made(folder))
            _check_writable(folder)
        try:
            for change in changes:
                if change.new is not None:
                    _draft(change.path).write_bytes(change.new.encode())
            for change in changes:
                _forget_bytecode(change.path)
                if change.new is None:
                    change.path.unlink()
                else:
                    os.replace(_draft(change.path), change.path)
                done.append(change)
        except BaseException:
            _undo(changes, done)
            raise


def _undo(changes: Sequence[Change], done: Sequence[Change]) -> None:
    for change in changes:
        with contextlib.suppress(OSError):
            _draft(change.path).unlink()
    for change in done:
        if change.old is None:
            change.path.unlink()
        else:
            _draft(change.path).write_bytes(change.old)
            os.replace(_draft(change.path), change.path)


def _forget_bytecode(path: Path) -> None:
    """Python trusts a .pyc whose source has the same size and the same second."""
    folder = Path(importlib.util.cache_from_source(os.path.abspath(path))).parent
    for cached in folder.glob(f"{path.stem}.*.pyc"):
        with contextlib.suppress(OSError):
            cached.unlink()
