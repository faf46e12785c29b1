"""`ndops generate`: one run from schema to files."""

from collections.abc import Sequence
from pathlib import Path

from ..inspecting.stubs import append_stubs
from ..inspecting.survey import FUNCTION_RULES, survey
from ..inspecting.user_modules import Modules
from ..model import Package
from ..paths import relative_path
from ..problems import CommandError, Level, Report
from ..reading.sources import schema_files
from ..rendering.package import render_package
from ..rendering.reference import render_reference
from ..writing.atomic_write import (
    apply_changes,
    folder_lock,
    refuse_overwriting_inputs,
    remove_temporary_files,
)
from ..writing.changes import Change, Target, changes_for, check_folder
from ..writing.ownership import normalized
from ..writing.reference_folder import reference_target, refuse_other_packages_docs
from . import summary
from .console import complain, count, say
from .package_loader import converters, package_of
from .settings import Job
from .untracked_files import report_untracked

_DIFF_LINES = 40
_PATTERNS = ("*.py", "py.typed", "ops/*.py")


def generate(
    job: Job,
    *,
    check: bool = False,
    force: bool = False,
    tracked: bool = False,
    stubs: bool = False,
    strict: bool = False,
) -> int:
    """Bring the output up to date, or with `check` only compare. Returns the exit status."""
    for folder in filter(None, (job.output, job.docs)):
        check_folder(folder)
    report = Report(job.levels)
    package = package_of(job, report)
    rendered = render_package(package)
    targets = [Target(job.output, rendered.files | converters(job.schemas, package), _PATTERNS)]
    if job.docs is not None:
        if not force:
            refuse_other_packages_docs(job.docs, job.output)
        targets.append(reference_target(job.docs, render_reference(package), job.output))
    for line in summary.warning_lines(report):
        complain(line)

    with folder_lock(job.output):
        op_changes = summary.op_changes(
            summary.earlier_fingerprints(job.output), rendered.fingerprints
        )
        changes = [change for target in targets for change in changes_for(target)]
        if check:
            _show_drift(job, changes, op_changes)
        else:
            if obstacles := [change.path for change in changes if change.obstacle]:
                refuse_overwriting_inputs(
                    obstacles, [*_schema_files(job), *_own_modules(job, package)]
                )
            _refuse_overwriting_edits(changes, force)
            apply_changes(changes)
            for target in targets:
                remove_temporary_files(target.folder)
            headline = f"{job.output}: {count(len(package.ops), 'op')}; {_outcome(changes)}"
            say("\n".join([headline, *op_changes]))
        has_new_stubs = stubs and _write_stubs(job, package)

    # The code of a defined op depends on whether its kernel module exists, and on what that holds.
    if has_new_stubs and not check and not is_current(job):
        return generate(job, force=force, tracked=tracked, strict=strict)
    has_failed = _report_on_functions(job, package, strict) or (check and bool(changes))
    if tracked:
        written = [target.folder / name for target in targets for name in target.files]
        has_failed = report_untracked([*_schema_files(job), *written]) or has_failed
    return int(has_failed)


def is_current(job: Job) -> bool:
    package = package_of(job, Report())
    files = render_package(package).files | converters(job.schemas, package)
    return not changes_for(Target(job.output, files, _PATTERNS))


def _schema_files(job: Job) -> list[Path]:
    return [file for schema in job.schemas for file in schema_files(schema)]


def _own_modules(job: Job, package: Package) -> list[Path]:
    names = {job.options.extras, *(name for op in package.ops for name in op.python_modules)} - {""}
    return list(filter(None, map(Modules(job.output, job.roots).file_of, names)))


def _write_stubs(job: Job, package: Package) -> bool:
    """Returns whether any was missing."""
    modules = Modules(job.output, job.roots)
    appended = append_stubs(survey(package.ops, modules, Report()).missing, modules)
    for file, names in appended.items():
        say(f"{relative_path(file)}: appended {count(len(names), 'stub')}: {', '.join(names)}")
    return bool(appended)


def _report_on_functions(job: Job, package: Package, strict: bool) -> bool:
    """Report missing or unfit kernels and rules. Returns whether any problem is an error."""
    report = Report(dict.fromkeys(FUNCTION_RULES, Level.ERROR) if strict else job.levels)
    # Reading the catalogue's kernels takes a second, so only --strict does that.
    ops = [op for op in package.ops if strict or not op.is_in_catalogue]
    found = survey(ops, Modules(job.output, job.roots), report)
    if not strict and job.levels.get("missing-function") == Level.OFF:
        found.missing.clear()
    for line in summary.function_lines(package, found):
        say(line)
    for problem in report.problems:
        # The lines above have said what is missing.
        if problem.is_error or problem.rule != "missing-function":
            complain(str(problem))
    return bool(report.errors)


def _outcome(changes: Sequence[Change]) -> str:
    if not changes:
        return "up to date"
    removed = sum(change.new is None for change in changes)
    wrote = f"wrote {count(len(changes) - removed, 'file')}"
    return f"{wrote}, removed {removed}" if removed else wrote


def _refuse_overwriting_edits(changes: Sequence[Change], force: bool) -> None:
    lines = [
        f"{change.path}: error: this file {change.obstacle}, "
        f"and would be {'removed' if change.new is None else 'overwritten'}"
        for change in changes
        if change.obstacle
    ]
    if lines and not force:
        raise CommandError(
            "\n".join([*lines, "Nothing was written. Save what you need, then pass --force."])
        )


def _show_drift(job: Job, changes: Sequence[Change], op_changes: Sequence[str]) -> None:
    import difflib  # only --check needs it

    if not changes:
        say(f"{job.output}: up to date")
        return
    for change in changes:
        if change.old is None or change.new is None:
            say(f"{change.path}: {'missing' if change.old is None else 'no longer needed'}")
            continue
        old, new = normalized(change.old).split("\n"), change.new.split("\n")
        names = str(change.path), f"{change.path} (regenerated)"
        lines = list(difflib.unified_diff(old, new, *names, lineterm="", n=2))
        if len(lines) > _DIFF_LINES:
            lines[_DIFF_LINES:] = [f"... and {len(lines) - _DIFF_LINES} more lines"]
        say("\n".join(lines))
    headline = f"{job.output}: {count(len(changes), 'file')} out of date; run ndops generate"
    say("\n".join([headline, *op_changes]))
