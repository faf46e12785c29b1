"""Read and check the mappings that ship beside the catalogue."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import Descriptor

from .. import catalogue
from ..model import Package
from ..problems import Report
from ..reading.node import Node
from ..reading.proto import SCHEMA_FOLDER
from ..reading.sources import real_path, schema_files
from ..reading.text import parse_text
from .checking import checked_mappings
from .exports import checked_exports
from .model import Mapping, Table

FORMATS = ("java", "onnx", "tensorflow")
EXPORT = "onnx_export"


def mappings_beside(schemas: Sequence[Path], package: Package, report: Report) -> dict[str, Table]:
    """The mappings of each format if `package` is the whole catalogue, and else none."""
    is_catalogue = list(map(real_path, schemas)) == [real_path(catalogue.FOLDER)]
    if not is_catalogue or report.is_broken or package.options.include or package.options.exclude:
        return {}
    folders = [SCHEMA_FOLDER / name for name in FORMATS if (SCHEMA_FOLDER / name).is_dir()]
    tables = {folder.name: Table(read_mappings(folder, package, report)) for folder in folders}
    imports = tables["onnx"].mappings
    return tables | {EXPORT: read_exports(SCHEMA_FOLDER / EXPORT, package, imports, report)}


def read_mappings(folder: Path, package: Package, report: Report) -> list[Mapping]:
    return checked_mappings(_parsed(folder, report), package, report)


def read_exports(
    folder: Path, package: Package, imports: Sequence[Mapping], report: Report
) -> Table:
    return checked_exports(_parsed(folder, report), package, imports, report)


def _parsed(folder: Path, report: Report) -> list[Node]:
    files = [
        parse_text(file.read_text("utf-8-sig"), str(file), report, _list_descriptor())
        for file in schema_files(folder)
    ]
    return [file for file in files if file is not None]


@functools.cache
def _list_descriptor() -> Descriptor:
    compiled = (SCHEMA_FOLDER / "mapping.desc").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(compiled).file[0])
    found: Descriptor = pool.FindMessageTypeByName("ndops.MappingList")
    return found
