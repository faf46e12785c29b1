"""Write files all or nothing: a failure changes nothing, and a kill leaves no partial file."""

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

from ..problems import CommandError
from .changes import Change

_TEMPORARY_SUFFIX = ".ndops-draft"


def folder_lock(folder: Path) -> filelock.BaseFileLock:
    """A lock that keeps other runs out of `folder`. The system releases it if we are killed."""
    # The lock file is in the temporary folder, so that it is never committed. Its name depends
    # on the user, who may not be allowed to open another user's file there.
    key = os.fsencode(os.path.expanduser("~") + os.path.normcase(os.path.realpath(folder)))
    name = f"ndops-{hashlib.sha256(key).hexdigest()[:16]}.lock"
    return filelock.FileLock(Path(tempfile.gettempdir(), name))


@contextlib.contextmanager
def _folder_created(folder: Path) -> Iterator[None]:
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
        raise CommandError(f"{path} is read-only, so nothing was written")


def remove_temporary_files(folder: Path) -> None:
    """Remove the temporary files that a killed run left behind."""
    for pattern in (f".*{_TEMPORARY_SUFFIX}", f"ops/.*{_TEMPORARY_SUFFIX}"):
        for draft in folder.glob(pattern):
            draft.unlink()


def _temporary_path(path: Path) -> Path:
    return path.with_name(f".{path.name}{_TEMPORARY_SUFFIX}")


def _write_temporary(path: Path, data: bytes) -> None:
    try:
        _temporary_path(path).write_bytes(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    if path.exists():
        shutil.copymode(path, _temporary_path(path))


def refuse_overwriting_inputs(written: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuse to overwrite a file that the command reads, even through a link or with --force."""
    for path in filter(Path.exists, written):
        for source in filter(path.samefile, filter(Path.exists, inputs)):
            raise CommandError(
                f"writing {path} would replace {source}, which this command reads, "
                "so nothing was written; move or rename one of them"
            )


def apply_changes(changes: Sequence[Change]) -> None:
    with changes_applied(changes):
        pass


@contextlib.contextmanager
def changes_applied(changes: Sequence[Change]) -> Iterator[None]:
    """Write every new text beside its file first, then rename them all into place.

    If the `with` block raises, the changes are undone.
    """
    done: list[Change] = []
    with contextlib.ExitStack() as folders:
        for folder in sorted({change.path.parent for change in changes}):
            folders.enter_context(_folder_created(folder))
            check_writable(folder)
        try:
            for change in changes:
                if change.new is not None:
                    _write_temporary(change.path, change.new.encode(errors="surrogateescape"))
            for change in changes:
                _forget_bytecode(change.path)
                if change.new is None:
                    change.path.unlink()
                else:
                    os.replace(_temporary_path(change.path), change.path)
                done.append(change)
            yield
        except BaseException:
            _undo(changes, done)
            raise


def _undo(changes: Sequence[Change], done: Sequence[Change]) -> None:
    for change in changes:
        with contextlib.suppress(OSError):
            _temporary_path(change.path).unlink()
    for change in done:
        if change.old is None:
            change.path.unlink(missing_ok=True)
        else:
            _write_temporary(change.path, change.old)
            os.replace(_temporary_path(change.path), change.path)


def _forget_bytecode(path: Path) -> None:
    """Python would reuse a stale .pyc if the source kept its size and changed within a second."""
    folder = Path(importlib.util.cache_from_source(os.path.abspath(path))).parent
    for cached in folder.glob(f"{path.stem}.*.pyc"):
        with contextlib.suppress(OSError):
            cached.unlink()
