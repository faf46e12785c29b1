"""From the paths on a command line to a checked package."""

from collections.abc import Sequence
from pathlib import Path

from ..catalogue import load_catalogue
from ..checking.package import build_package
from ..inspecting.known_kernels import with_known_kernels
from ..inspecting.user_modules import Modules
from ..model import Package, PackageOptions
from ..problems import CommandError, Level, Report
from ..reading.node import Node
from ..reading.sources import read_sources
from .console import count
from .settings import Job, project_roots


def check_files(
    files: Sequence[Node],
    report: Report,
    options: PackageOptions | None = None,
    roots: Sequence[Path] = (),
) -> Package:
    # With a file missing, what the others refer to would only be reported as unknown.
    if report.is_unreadable:
        return Package(())
    return build_package(files, load_catalogue, report, options, [*roots, *project_roots()])


def refuse_errors(report: Report) -> None:
    if report.errors:
        # A misspelt field is often the cause of an error, so it is shown with them.
        shown = [
            problem
            for problem in report.problems
            if problem.is_error or problem.rule == "unknown-field"
        ]
        raise CommandError(
            "\n".join([*map(str, shown), f"{count(len(report.errors), 'error')} in the schema."])
        )


def load_package(
    schemas: Sequence[Path], report: Report, options: PackageOptions | None = None
) -> Package:
    package = check_files(read_sources(schemas, report), report, options)
    refuse_errors(report)
    return package


def package_of(job: Job, report: Report) -> Package:
    """The package that the job generates."""
    package = check_files(read_sources(job.schemas, report), report, job.options, job.roots)
    refuse_errors(report)
    return with_known_kernels(package, Modules(job.output, job.roots))


def converters(schemas: Sequence[Path], package: Package) -> dict[str, str]:
    """The modules that hold the package's mappings."""
    if not package.mappings and not any(op.is_in_catalogue for op in package.ops):
        return {}
    from ..mappings.converters import render_mappings
    from ..mappings.loader import load_mappings  # most schemas have none, so it loads late

    report = Report({"unknown-field": Level.ERROR})
    mappings = load_mappings(schemas, package, report)
    refuse_errors(report)
    return render_mappings(mappings)
