"""`ndops diff`."""

import collections
import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from .. import catalogue
from ..comparing.differences import Difference, Impact, differences
from ..model import Package, PackageOptions
from ..problems import CommandError, Report
from ..reading.node import Node
from ..reading.sources import is_in_git, name_in_git, read_revision, read_sources
from .console import count, say
from .output_formats import Format, annotation, as_json
from .package_loader import check_files, refuse_errors
from .settings import required_settings, settings_at

_SEVERITIES = {Impact.BREAKING: "error", Impact.VALUES: "warning", Impact.HARMLESS: "notice"}


def _load(source: str | None, options: PackageOptions | None) -> Package:
    """None stands for the project's schema as it is now."""
    report = Report()
    if source is None:
        files = read_sources(required_settings("NEW").schemas or [catalogue.FOLDER], report)
    elif os.path.lexists(source):
        files = read_sources([Path(source)], report)
    elif ":" in source:
        files = read_revision(source, report)
    elif is_in_git(source):
        settings = settings_at(source)
        files, options = _schema_at(source, settings.schemas, report), settings.options
    else:
        raise CommandError(
            f"{source}: error: there is no such file, and no such revision in git, "
            "or this folder is in no git repository"
        )
    package = check_files(files, report, options)
    refuse_errors(report)
    return package


def _schema_at(revision: str, schemas: Sequence[Path], report: Report) -> list[Node]:
    present = list(filter(is_in_git, (name_in_git(revision, path) for path in schemas)))
    if not present:
        raise CommandError(f"{revision} holds none of the schema that [tool.ndops] names")
    return [node for name in present for node in read_revision(name, report)]


def diff(old: str, new: str | None, style: Format) -> int:
    options = required_settings("NEW").options if new is None else None
    found = differences(_load(old, options), _load(new, options))
    found.sort(key=lambda change: list(Impact).index(change.impact))
    if style == Format.JSON:
        say(as_json([(change.place, _record(change)) for change in found]))
    else:
        say("\n".join(map(_annotation, found) if style == Format.GITHUB else _lines(found)))
    return int(any(change.remedy for change in found))


def _record(change: Difference) -> dict[str, object]:
    return {
        "impact": change.impact,
        "breaking": change.impact == Impact.BREAKING,
        "subject": change.subject,
        "message": change.message,
        "remedy": change.remedy or None,
    }


def _annotation(change: Difference) -> str:
    message = f"{change.subject}: {change.message}"
    message += f"\nremedy: {change.remedy}" if change.remedy else ""
    return annotation(_SEVERITIES[change.impact], change.place, change.impact, message)


def _lines(found: Sequence[Difference]) -> list[str]:
    lines = []
    for impact, changes in itertools.groupby(found, lambda change: change.impact):
        lines.append(f"{impact.capitalize()}:")
        for change in changes:
            lines.append(f"  {change.subject}: {change.message}")
            lines += [f"      remedy: {change.remedy}"] if change.remedy else []
    tally = collections.Counter(change.impact for change in found)
    if tally[Impact.HARMLESS] < len(found):
        totals = (
            [count(tally[Impact.BREAKING], "breaking change")] if tally[Impact.BREAKING] else []
        )
        totals += (
            [f"{count(tally[Impact.VALUES], 'change')} of values"] if tally[Impact.VALUES] else []
        )
        totals += [f"{tally[Impact.HARMLESS]} harmless"] if tally[Impact.HARMLESS] else []
        lines.append(f"{', '.join(totals)}.")
    return lines or ["Nothing changes for callers."]
