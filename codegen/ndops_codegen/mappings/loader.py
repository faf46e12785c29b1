"""Read and check the mappings that ship beside the catalogue, or lie in a user's schema."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .. import catalogue
from ..model import Package
from ..problems import Report
from ..reading.node import Node
from ..reading.proto import op_list_class
from ..reading.sources import real_path, schema_files
from ..reading.text import parse_text
from .exports import checked_exports, with_records
from .imports import checked_mappings, own_mappings
from .model import Mapping, Table

FORMATS = ("java", "onnx", "tensorflow")
EXPORT = "onnx_export"


def load_mappings(schemas: Sequence[Path], package: Package, report: Report) -> dict[str, Table]:
    """The mappings of each format that belong in `package`."""
    if report.is_broken:
        return {}
    root = _catalogue_root(schemas)
    if root is None or package.options.include or package.options.exclude:
        return {
            f"own_{name}": own_mappings(nodes, catalogue.load_catalogue(), package, report)
            for name, nodes in package.mappings.items()
        }
    folders = [root / name for name in FORMATS if (root / name).is_dir()]
    tables = {folder.name: read_mappings(folder, package, report) for folder in folders}
    exports = read_exports(root / EXPORT, package, tables["onnx"].mappings, report)
    return tables | {"onnx": with_records(tables["onnx"], exports), EXPORT: exports}


def _catalogue_root(schemas: Sequence[Path]) -> Path | None:
    """The folder around `schemas` if they are the catalogue, whether installed or in a clone."""
    if len(schemas) != 1:
        return None
    folder = real_path(schemas[0])
    has_mappings = all((folder.parent / name).is_dir() for name in ("onnx", EXPORT))
    return folder.parent if folder.name == catalogue.FOLDER.name and has_mappings else None


def read_mappings(folder: Path, package: Package, report: Report) -> Table:
    return checked_mappings(_parsed(folder, report), package, report)


def read_exports(
    folder: Path, package: Package, imports: Sequence[Mapping], report: Report
) -> Table:
    return checked_exports(_parsed(folder, report), package, imports, report)


def _parsed(folder: Path, report: Report) -> list[Node]:
    descriptor = op_list_class().DESCRIPTOR.file.message_types_by_name["MappingList"]
    files = [
        parse_text(file.read_text("utf-8-sig"), str(file), report, descriptor)
        for file in schema_files(folder)
    ]
    return [file for file in files if file is not None]
