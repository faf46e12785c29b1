"""`ndops diff`."""

from pathlib import Path

from ..compatibility import differences
from ..model import Package
from ..problems import Report
from ..reading.sources import read_revision, read_sources
from .console import count, say
from .loading import check_files, refuse_errors


def _load(source: str) -> Package:
    report = Report()
    is_revision = ":" in source and not Path(source).exists()
    files = read_revision(source, report) if is_revision else read_sources([Path(source)], report)
    package = check_files(files, report)
    refuse_errors(report)
    return package


def diff(old: str, new: str) -> int:
    found = differences(_load(old), _load(new))
    breaking = [each for each in found if each.remedy]
    harmless = [each for each in found if not each.remedy]
    lines = []
    if breaking:
        lines.append("Breaking:")
        for each in breaking:
            lines += [f"  {each.subject}: {each.message}", f"      remedy: {each.remedy}"]
    if harmless:
        lines += ["Harmless:", *(f"  {each.subject}: {each.message}" for each in harmless)]
    if not found:
        lines.append("Nothing changes for callers.")
    elif breaking:
        lines.append(f"{count(len(breaking), 'breaking change')}, {len(harmless)} harmless.")
    say("\n".join(lines))
    return int(bool(breaking))
