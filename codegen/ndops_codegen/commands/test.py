"""`ndops test`. Unlike generating, it imports the runtime, the package and its kernels."""

import collections
import fnmatch
import importlib
import sys
import textwrap
import traceback
from collections.abc import Sequence
from pathlib import Path

from ndops_runtime.testing.verdicts import SKIPPABLE, examine_class

from ..inspecting.user_modules import import_root
from ..problems import CommandError, did_you_mean
from ..reading.sources import real_path
from ..rendering.support_files import TABLE
from .console import count, say
from .generate import is_current
from .settings import Job, job_from


def test(folder: Path | None, patterns: Sequence[str], strict: bool) -> int:
    job = job_from(output=folder)
    if not (job.output / TABLE).is_file():
        raise CommandError(f"{job.output} is no generated package; run ndops generate")
    if folder is None and not is_current(job):
        say(f"{job.output} is out of date, so nothing was tested; run ndops generate")
        return 1
    for op, checks in job.skipped.items():
        if unknown := [check for check in checks if check not in SKIPPABLE]:
            known = ", ".join(SKIPPABLE)
            raise CommandError(
                f"[tool.ndops.skip]: {op}: there is no check {unknown[0]}, only {known}"
            )
    path = list(sys.path)
    try:
        # The project's own code goes before an installed copy, but must not hide a library.
        sys.path[:] = [str(import_root(job.output)), *path, *map(str, map(real_path, job.roots))]
        return _test_package(job, patterns, strict)
    finally:
        sys.path[:] = path


def _test_package(job: Job, patterns: Sequence[str], strict: bool) -> int:
    importlib.invalidate_caches()
    name = ".".join(real_path(job.output).relative_to(import_root(job.output)).parts)
    try:
        package = importlib.import_module(name)
    except Exception:
        say(f"{traceback.format_exc()}{name} cannot be imported, so nothing was tested.")
        return 1
    if real_path(Path(package.__file__ or "")).parent != real_path(job.output):
        raise CommandError(
            f"{job.output} cannot be tested, since {name} is the name of another module"
        )
    tally: collections.Counter[str] = collections.Counter()
    for cls in map(package.op_class, _chosen(package.op_names(), patterns)):
        verdict = examine_class(cls, strict=strict, skip=job.skipped.get(cls.op_name, ()))
        if verdict is None:
            tally["linked"] += 1
            continue
        subject = f"{cls.namespace}.{cls.function_name}"
        tally["failed" if verdict.failures else "passed"] += 1
        tally["calls"] += verdict.calls
        tally.update(verdict.frameworks)
        for failure in verdict.failures:
            say(f"FAILED {subject}\n{textwrap.indent(failure.rstrip(), '    ')}")
        for gap in verdict.gaps:
            say(f"warning: {subject}: {gap}")
    for framework in filter(tally.get, ("torch", "jax")):
        say(f"Tried {count(tally[framework], 'op')} through to_{framework}.")
    totals = f"{count(tally['passed'], 'op')} passed, {tally['failed']} failed"
    totals += f"; {count(tally['calls'], 'call')} checked."
    if tally["linked"]:
        totals += f" Not run: {tally['linked']} that are linked, and have no example."
    say(f"{job.output}: {totals}")
    return int(bool(tally["failed"]))


def _chosen(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    for pattern in patterns:
        if not any(fnmatch.fnmatchcase(name, pattern) for name in names):
            raise CommandError(f"--op {pattern} matches no op{did_you_mean(pattern, names)}")
    return [
        name
        for name in names
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns or ["*"])
    ]
