"""The `--docs` folder. A hidden file in it names the one package whose reference it holds."""

from collections.abc import Mapping
from pathlib import Path

from ..paths import relative_path
from ..problems import CommandError
from ..reading.sources import real_path
from .changes import Target
from .ownership import normalized

_MARKER = ".ndops-package"


def reference_target(docs: Path, pages: Mapping[str, str], output: Path) -> Target:
    way_back = Path(relative_path(real_path(output), real_path(docs))).as_posix()
    return Target(docs, {**pages, _MARKER: f"{way_back}\n"}, ("*.md",))


def refuse_other_packages_docs(docs: Path, output: Path) -> None:
    """Refuse a folder that holds the reference of another package, if that one still exists."""
    marker = docs / _MARKER
    if not marker.is_file():
        return
    holder = real_path(docs / normalized(marker.read_bytes()).strip().rpartition("\n")[2])
    if holder != real_path(output) and (holder / "__init__.py").is_file():
        raise CommandError(
            f"{docs} holds the reference of another package, {relative_path(holder)}, so nothing "
            f"was written. Give this one its own folder, such as --docs {docs / output.name}, "
            "or pass --force to replace those pages."
        )
