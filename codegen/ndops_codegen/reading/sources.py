"""Find a schema's files: on disk, in a folder, or in a git revision."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..paths import relative_path
from ..problems import Place, Report
from .file_types import MAX_BYTES, parse_bytes
from .node import Node

SUFFIXES = (".pbtxt", ".textproto", ".txtpb", ".pb", ".binpb")


def real_path(path: Path) -> Path:
    """As `resolve`, but a loop of links is left for whoever opens it to report."""
    return Path(os.path.realpath(path))


def _is_schema_name(within_folder: Path) -> bool:
    """Whether a file found in a folder is read. Editors keep their drafts under dot names."""
    is_hidden = any(part.startswith(".") for part in within_folder.parts)
    return within_folder.suffix.lower() in SUFFIXES and not is_hidden


def schema_files(path: Path) -> list[Path]:
    """The files that a SCHEMA on the command line stands for."""
    if not path.is_dir():
        return [path]
    named = (file for file in path.rglob("*") if _is_schema_name(file.relative_to(path)))
    return sorted(file for file in named if not file.is_dir())


def read_sources(paths: Sequence[Path], report: Report) -> list[Node]:
    """One node for each file that could be read. A file named twice counts once."""
    files = {real_path(file): file for path in paths for file in _files(path, report)}
    nodes = []
    for file in files.values():
        try:
            with file.open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        except OSError as error:
            report.add(Place(str(file)), "unreadable", f"cannot read it: {error.strerror}")
        else:
            nodes.append(parse_bytes(data, str(file), report))
    return [node for node in nodes if node is not None]


def _files(path: Path, report: Report) -> list[Path]:
    files = schema_files(path)
    if not files:
        report.add(
            Place(str(path)), "unreadable", f"this folder holds no {', '.join(SUFFIXES)} file"
        )
    return files


def read_revision(source: str, report: Report) -> list[Node]:
    """Read git's REV:PATH, a file or a folder."""
    try:
        nodes = [parse_bytes(data, name, report) for name, data in _blobs(source)]
    except FileNotFoundError:
        report.add(Place(source), "unreadable", "there is no such file, and git is not installed")
        return []
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        report.add(Place(source), "unreadable", f"there is no such file, and git says: {said}")
        return []
    if not nodes:
        report.add(Place(source), "unreadable", "this folder holds no schema file")
    return [node for node in nodes if node is not None]


def name_in_git(revision: str, path: Path) -> str:
    return f"{revision}:./{Path(relative_path(path)).as_posix()}"


def is_in_git(name: str) -> bool:
    """Whether git knows a REV, or a REV:PATH."""
    try:
        git("rev-parse", "--verify", "--end-of-options", name)
    except (FileNotFoundError, subprocess.CalledProcessError):
        return False
    return True


def _blobs(source: str) -> Iterator[tuple[str, bytes]]:
    name = git("rev-parse", "--verify", "--end-of-options", source).decode().strip()
    if git("cat-file", "-t", name).strip() == b"blob":
        yield source, git("cat-file", "blob", name)
        return
    for entry in (
        git("ls-tree", "-r", "-z", "--full-tree", name).decode(errors="replace").split("\0")
    ):
        details, _, path = entry.partition("\t")
        if _is_schema_name(Path(path)):
            yield f"{source.rstrip('/')}/{path}", git("cat-file", "blob", details.split()[2])


def git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout
