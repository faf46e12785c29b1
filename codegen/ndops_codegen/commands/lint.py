"""`ndops lint`."""

from collections.abc import Sequence
from pathlib import Path

from ..problems import Report
from ..reading.sources import read_sources
from .console import count, say
from .loading import check_files


def lint(schemas: Sequence[Path]) -> int:
    report = Report()
    package = check_files(read_sources(schemas, report), report)
    problems, errors = report.problems, len(report.errors)
    totals = f"{count(len(package.ops), 'op')} checked: " * bool(package.ops)
    totals += f"{count(errors, 'error')}, {count(len(problems) - errors, 'warning')}."
    say("\n".join([*map(str, problems), totals]))
    return 2 if report.is_unreadable else int(bool(errors))
