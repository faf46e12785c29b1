"""A folder holds one package's reference, and a hidden file in it says whose."""

from collections.abc import Mapping
from pathlib import Path

from ..paths import relative_path
from ..problems import Refusal
from ..reading.sources import real_path
from .ownership import normalized
from .plan import Target

_MARKER = ".ndops-package"


def reference_target(docs: Path, pages: Mapping[str, str], output: Path) -> Target:
    way_back = Path(relative_path(real_path(output), real_path(docs))).as_posix()
    return Target(docs, {**pages, _MARKER: f"{way_back}\n"}, ("*.md",))


def refuse_anothers(docs: Path, output: Path) -> None:
    """A package that was renamed or removed has no more claim to the folder."""
    marker = docs / _MARKER
    if not marker.is_file():
        return
    holder = real_path(docs / normalized(marker.read_bytes()).strip().rpartition("\n")[2])
    if holder != real_path(output) and (holder / "__init__.py").is_file():
        raise Refusal(
            f"{docs} holds the reference of another package, {relative_path(holder)}, so nothing "
            f"was written. Give this one its own folder, such as --docs {docs / output.name}, "
            "or pass --force to replace those pages."
        )
