"""Carry out changes so that a failure changes nothing and a kill leaves no half file."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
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
        check_writable(missing[-1].parent)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for parent in missing:
            with contextlib.suppress(OSError):
                parent.rmdir()
        raise


def check_writable(path: Path) -> None:
    # The mode is read too, since root may write to what is marked read-only.
    if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222:
        raise Refusal(f"{path} is read-only, so nothing was written")


def remove_drafts(folder: Path) -> None:
    """Clear away what a killed run left."""
    for pattern in (f".*{_DRAFT}", f"ops/.*{_DRAFT}"):
        for draft in folder.glob(pattern):
            draft.unlink()


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}{_DRAFT}")


def _write_draft(path: Path, data: bytes) -> None:
    try:
        _draft(path).write_bytes(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    if path.exists():
        shutil.copymode(path, _draft(path))


def refuse_overwriting(written: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Whatever their names, and even with --force."""
    for path in filter(Path.exists, written):
        for source in filter(path.samefile, filter(Path.exists, inputs)):
            raise Refusal(
                f"writing {path} would replace {source}, which this command reads, "
                "so nothing was written; move or rename one of them"
            )


def apply_changes(changes: Sequence[Change]) -> None:
    with applied(changes):
        pass


@contextlib.contextmanager
def applied(changes: Sequence[Change]) -> Iterator[None]:
    """Write every new text beside its file first, then rename them all into place.

    An error in the `with` block takes them back.
    """
    done: list[Change] = []
    with contextlib.ExitStack() as folders:
        for folder in sorted({change.path.parent for change in changes}):
            folders.enter_context(_made(folder))
            check_writable(folder)
        try:
            for change in changes:
                if change.new is not None:
                    _write_draft(change.path, change.new.encode(errors="surrogateescape"))
            for change in changes:
                _forget_bytecode(change.path)
                if change.new is None:
                    change.path.unlink()
                else:
                    os.replace(_draft(change.path), change.path)
                done.append(change)
            yield
        except BaseException:
            _undo(changes, done)
            raise


def _undo(changes: Sequence[Change], done: Sequence[Change]) -> None:
    for change in changes:
        with contextlib.suppress(OSError):
            _draft(change.path).unlink()
    for change in done:
        if change.old is None:
            change.path.unlink(missing_ok=True)
        else:
            _write_draft(change.path, change.old)
            os.replace(_draft(change.path), change.path)


def _forget_bytecode(path: Path) -> None:
    """Python trusts a .pyc whose source has the same size and the same second."""
    folder = Path(importlib.util.cache_from_source(os.path.abspath(path))).parent
    for cached in folder.glob(f"{path.stem}.*.pyc"):
        with contextlib.suppress(OSError):
            cached.unlink()
