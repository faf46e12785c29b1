"""The schema that ships with ndops."""

import functools

from .checking.package import build_package
from .model import Package
from .problems import Refusal, Report
from .reading.proto import SCHEMA_FOLDER
from .reading.sources import read_sources

FOLDER = SCHEMA_FOLDER / "ops"


@functools.cache
def load_catalogue() -> Package:
    report = Report()
    package = build_package(read_sources([FOLDER], report), lambda: Package(()), report)
    if report.errors:
        raise Refusal("\n".join(["ndops' own catalogue is broken:", *map(str, report.errors)]))
    return package
