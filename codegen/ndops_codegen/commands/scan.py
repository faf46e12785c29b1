"""`ndops scan`."""

from pathlib import Path

from ..problems import Refusal
from ..writing.apply import apply_changes
from ..writing.plan import Change
from .console import complain, count, say


def scan(source: Path, output: Path, plain: bool) -> None:
    try:
        from ..scanning.schema import scan as scan_tree
    except ModuleNotFoundError as error:
        raise Refusal(
            f"ndops scan needs {error.name}; install ndops with its extra: pip install '.[scan]'"
        ) from None
    if not source.exists():
        raise Refusal(f"{source}: there is no such folder")
    if output.is_dir():
        raise Refusal(f"{output} is a folder; -o names the schema file to write")
    found = scan_tree(source, plain)
    for warning in found.warnings:
        complain(warning)
    if not found.op_count:
        raise Refusal(
            f"{source} holds no *_OP_IMPL macro; in ND4J, scan libnd4j/include/ops/declarable"
        )
    old = output.read_bytes() if output.exists() else None
    if old != found.text.encode():
        apply_changes([Change(output, old, found.text)])
    say(f"{output}: {count(found.op_count, 'op')}, {count(len(found.warnings), 'warning')}")
