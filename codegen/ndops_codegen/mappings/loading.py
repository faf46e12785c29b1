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
from ..reading.proto import SCHEMA_FOLDER
from ..reading.sources import real_path, schema_files
from ..reading.text import parse_text
from .checking import checked_mappings
from .model import Mapping

FORMATS = ("java", "onnx", "tensorflow")


def mappings_beside(
    schemas: Sequence[Path], package: Package, report: Report
) -> dict[str, list[Mapping]]:
    """The mappings of each format if `package` is the whole catalogue, and else none."""
    is_catalogue = list(map(real_path, schemas)) == [real_path(catalogue.FOLDER)]
    if not is_catalogue or report.is_broken or package.options.include or package.options.exclude:
        return {}
    folders = [SCHEMA_FOLDER / name for name in FORMATS if (SCHEMA_FOLDER / name).is_dir()]
    return {folder.name: read_mappings(folder, package, report) for folder in folders}


def read_mappings(folder: Path, package: Package, report: Report) -> list[Mapping]:
    files = [
        parse_text(file.read_text("utf-8-sig"), str(file), report, _list_descriptor())
        for file in schema_files(folder)
    ]
    return checked_mappings([file for file in files if file is not None], package, report)


@functools.cache
def _list_descriptor() -> Descriptor:
    compiled = (SCHEMA_FOLDER / "mapping.desc").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(compiled).file[0])
    found: Descriptor = pool.FindMessageTypeByName("ndops.MappingList")
    return found
