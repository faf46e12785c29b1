"""`ndops lint`."""

from collections.abc import Sequence
from pathlib import Path

from .. import catalogue
from ..inspecting.survey import survey
from ..inspecting.user_modules import Modules
from ..mappings.loader import load_mappings
from ..problems import Level, Report
from ..reading.sources import read_sources
from .console import count, say
from .output_formats import Format, annotation, as_json
from .package_loader import check_files
from .settings import checked_level, job_from, optional_settings, required_settings


def lint(
    schemas: Sequence[Path], ignored: Sequence[str], raised: Sequence[str], style: Format
) -> int:
    """With no `schemas`, lint the project, and compare its kernels with its schema too."""
    settings = optional_settings() if schemas else required_settings("SCHEMA")
    levels = {
        **settings.levels,
        **{rule: checked_level(rule, Level.OFF, "--ignore") for rule in ignored},
        **{rule: checked_level(rule, Level.ERROR, "--error") for rule in raised},
    }
    report = Report(levels)
    paths = schemas or settings.schemas or [catalogue.FOLDER]
    package = check_files(
        read_sources(paths, report), report, None if schemas else settings.options
    )
    load_mappings(paths, package, report)
    if not schemas and settings.output and not report.is_broken:
        survey(package.ops, Modules(settings.output, job_from().roots), report)

    problems, errors = report.problems, len(report.errors)
    totals = f"{count(errors, 'error')}, {count(len(problems) - errors, 'warning')}."
    if package.ops:
        totals = f"{count(len(package.ops), 'op')} checked: {totals}"
    if style == Format.JSON:
        records = [
            (place, {"severity": level, "rule": rule, "message": message})
            for place, rule, message, level in problems
        ]
        say(as_json(records))
    elif style == Format.GITHUB:
        lines = [annotation(level, place, rule, text) for place, rule, text, level in problems]
        say("\n".join([*lines, totals]))
    else:
        say("\n".join([*map(str, problems), totals]))
    return 2 if report.is_unreadable else int(bool(errors))
