"""`ndops generate`: one run from schema to files."""

import difflib
from collections.abc import Sequence

from ..problems import Refusal, Report
from ..reading.sources import schema_files
from ..rendering.package import render_package
from ..rendering.reference import render_reference
from ..writing.apply import apply_changes, remove_drafts, taking_turns
from ..writing.ownership import normalized
from ..writing.plan import Change, Target, changes_for, check_folder
from ..writing.reference_folder import reference_target, refuse_anothers
from . import summary
from .console import complain, count, say
from .kernel_search import unwritten
from .loading import load_package
from .settings import Job
from .tracking import report_untracked

_DIFF_LINES = 40


def generate(job: Job, *, check: bool = False, force: bool = False, tracked: bool = False) -> int:
    """Bring the output up to date, or with `check` only compare. Returns the exit status."""
    for folder in filter(None, (job.output, job.docs)):
        check_folder(folder)
    report = Report()
    package = load_package(job.schemas, report)
    rendered = render_package(package)
    targets = [Target(job.output, rendered.files, ("*.py", "py.typed", "ops/*.py"))]
    if job.docs is not None:
        if not force:
            refuse_anothers(job.docs, job.output)
        targets.append(reference_target(job.docs, render_reference(package), job.output))
    for line in summary.warning_lines(report):
        complain(line)

    with taking_turns(job.output):
        op_changes = summary.op_changes(
            summary.earlier_fingerprints(job.output), rendered.fingerprints
        )
        changes = [change for target in targets for change in changes_for(target)]
        if not check:
            _refuse_obstacles(changes, force)
            apply_changes(changes)
            for target in targets:
                remove_drafts(target.folder)

    status = 0
    if check:
        status = _show_drift(job, changes, op_changes)
    else:
        headline = f"{job.output}: {count(len(package.ops), 'op')}; {_outcome(changes)}"
        kernels = summary.kernel_lines(package, unwritten(package, job.output, job.schemas))
        say("\n".join([headline, *op_changes, *kernels]))
    if tracked:
        sources = [file for schema in job.schemas for file in schema_files(schema)]
        written = [target.folder / name for target in targets for name in target.files]
        status |= report_untracked([*sources, *written])
    return status


def _outcome(changes: Sequence[Change]) -> str:
    if not changes:
        return "up to date"
    removed = sum(change.new is None for change in changes)
    wrote = f"wrote {count(len(changes) - removed, 'file')}"
    return f"{wrote}, removed {removed}" if removed else wrote


def _refuse_obstacles(changes: Sequence[Change], force: bool) -> None:
    lines = [
        f"{change.path}: error: this file {change.obstacle}, "
        f"and would be {'removed' if change.new is None else 'overwritten'}"
        for change in changes
        if change.obstacle
    ]
    if lines and not force:
        raise Refusal(
            "\n".join([*lines, "Nothing was written. Save what you need, then pass --force."])
        )


def _show_drift(job: Job, changes: Sequence[Change], op_changes: Sequence[str]) -> int:
    if not changes:
        say(f"{job.output}: up to date")
        return 0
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
    say(
        "\n".join(
            [
                f"{job.output}: {count(len(changes), 'file')} out of date; run ndops generate",
                *op_changes,
            ]
        )
    )
    return 1
