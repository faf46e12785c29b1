"""Say in a few lines what a run of the generator did."""

import collections
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..model import Op, Package
from ..problems import Report
from ..rendering.hints import kernel_signature
from ..rendering.layout import flat, literal
from ..rendering.package import TABLE
from ..writing.ownership import normalized
from .console import count

_FINGERPRINT = re.compile(r"^    ([\"'].*[\"']): \"([0-9a-f]{10})\",$", re.MULTILINE)
_SHOWN = 10


def earlier_fingerprints(output: Path) -> dict[str, str]:
    """The digest of each op in the package at `output`, by the literal of its name."""
    table = output / TABLE
    text = normalized(table.read_bytes()) if table.is_file() else ""
    return dict(_FINGERPRINT.findall(text.partition("\nFINGERPRINTS")[2]))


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


def kernel_lines(package: Package, unwritten: Sequence[Op]) -> list[str]:
    linked = sum(op.link is not None for op in package.ops)
    homeless = [op for op in package.ops if not op.link and not op.kernel_module]
    lines = [f"  {linked} linked to the catalogue"] if linked else []
    lines += _listed("no kernel for", sorted(op.name for op in (*homeless, *unwritten)))
    by_module = collections.defaultdict(list)
    for op in unwritten:
        by_module[f"Kernels to write in {op.kernel_module}:"].append(op)
    if len(homeless) <= _SHOWN:
        for op in homeless:
            by_module["Kernels to write, once the schema names a kernelModule:"].append(op)
    for heading, ops in sorted(by_module.items()):
        lines += [heading, *(f"    {kernel_signature(op)}" for op in ops)]
    return lines


def warning_lines(report: Report) -> list[str]:
    """Unknown fields in full, since they are lost; other warnings by number."""
    lines = [str(each) for each in report.problems if each.rule == "unknown-field"]
    rules = collections.Counter(
        each.rule for each in report.problems if each.rule != "unknown-field"
    )
    if rules:
        counts = ", ".join(f"{number} {rule}" for rule, number in sorted(rules.items()))
        lines.append(f"{count(rules.total(), 'warning')} ({counts}); `ndops lint` lists them.")
    return lines
