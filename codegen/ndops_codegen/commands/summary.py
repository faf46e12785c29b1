"""Say in a few lines what a run of the generator did."""

import collections
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..inspecting.expected_functions import KERNEL
from ..inspecting.stubs import signature
from ..inspecting.survey import Survey
from ..model import Package
from ..problems import Report
from ..rendering.layout import flat, literal
from ..rendering.support_files import TABLE
from ..writing.ownership import normalized
from .console import count

_FINGERPRINT = re.compile(r"^#    ([\"'].*[\"']): \"([0-9a-f]{10})\",$", re.MULTILINE)
_SHOWN = 10


def earlier_fingerprints(output: Path) -> dict[str, str]:
    """The digest of each op in the package at `output`, by the literal of its name."""
    table = output / TABLE
    text = normalized(table.read_bytes()) if table.is_file() else ""
    return dict(_FINGERPRINT.findall(text.partition("\n# The generator compares")[2]))


def _listed(label: str, names: Sequence[str]) -> list[str]:
    more = f", and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return [f"  {label} {len(names)}: {', '.join(names[:_SHOWN])}{more}"] if names else []


def op_changes(earlier: Mapping[str, str], fingerprints: Mapping[str, str]) -> list[str]:
    now = {flat(literal(name)): digest for name, digest in fingerprints.items()}
    groups = {
        "added": [name for name in now if name not in earlier],
        "removed": [name for name in earlier if name not in now],
        "changed": [name for name in now if earlier.get(name, now[name]) != now[name]],
    }
    return [
        line
        for label, names in groups.items()
        for line in _listed(label, [name[1:-1] for name in names])
    ]


def function_lines(package: Package, found: Survey) -> list[str]:
    linked = sum(op.link is not None and not op.kernel_module for op in package.ops)
    lines = [f"  {linked} linked to the catalogue"] if linked else []
    kernels = [function for function in found.missing if function.role == KERNEL]
    lines += _listed("no kernel for", sorted(function.op.name for function in kernels))
    lines += _listed("named as a kernel, but not found,", found.unfound)
    lines += _listed("only a stub for", found.stubs)
    lines += _listed("no shape rule, and so no place in graphs, for", found.eager_only)
    without_module = [function for function in found.missing if not function.module]
    by_heading = collections.defaultdict(list)
    for function in found.missing:
        what = (
            "Kernels"
            if function.role == KERNEL
            else f"{function.role[0].upper()}{function.role[1:]}s"
        )
        if function.module:
            by_heading[f"{what} to write in {function.module}:"].append(function)
        elif len(without_module) <= _SHOWN:
            by_heading[f"{what} to write, once the schema names a kernelModule:"].append(function)
    for heading, functions in sorted(by_heading.items()):
        lines += [heading, *(f"    {flat(signature(function))} ..." for function in functions)]
    if len(without_module) < len(found.missing):
        lines.append("warning: these are missing; `ndops generate --stubs` appends them.")
    return lines


def warning_lines(report: Report) -> list[str]:
    """List each unknown field, since its value is ignored. Other warnings are only counted."""
    lines = [str(problem) for problem in report.problems if problem.rule == "unknown-field"]
    rules = collections.Counter(
        problem.rule for problem in report.problems if problem.rule != "unknown-field"
    )
    if rules:
        counts = ", ".join(f"{number} {rule}" for rule, number in sorted(rules.items()))
        lines.append(f"{count(rules.total(), 'warning')} ({counts}); `ndops lint` lists them.")
    return lines
