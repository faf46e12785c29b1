"""Find the generated packages that a schema names as `dependency`, and read their interfaces."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from .. import naming
from ..formulas.interface_file import INTERFACE, read_interface
from ..model import CATALOGUE, Interface
from ..problems import Report
from ..reading.node import Node


def dependencies_of(
    files: Sequence[Node], roots: Sequence[Path], report: Report
) -> dict[str, Interface]:
    """They are looked for in `roots`, beside the schema, and then on Python's path."""
    found = {}
    for file in files:
        folders = [*roots, Path(file.place.file).parent, *map(Path, sys.path)]
        for name, place in file.placed("dependency"):
            try:
                if name != CATALOGUE:
                    found[name] = _interface(name, folders)
            except LookupError as error:
                report.add(place, "unknown-reference", f"dependency {name[:200]!r}: {error}")
    return dict(sorted(found.items()))


def _interface(name: str, roots: Sequence[Path]) -> Interface:
    if name.startswith(".") or not naming.is_module(name) or len(name) > 200:
        raise LookupError("it must be the name by which Python imports a generated package")
    folders = (root.joinpath(*name.split(".")) for root in roots)
    folder = next((folder for folder in folders if (folder / "__init__.py").is_file()), None)
    if folder is None:
        raise LookupError("there is no such package; install it, or generate it first")
    try:
        return read_interface(folder / f"{INTERFACE}.py", name)
    except (OSError, ValueError, TypeError, RecursionError):
        raise LookupError(
            f"{folder} has no interface that this ndops reads; regenerate it"
        ) from None
