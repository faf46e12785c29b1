"""`ndops scan`."""

from pathlib import Path

from ..problems import CommandError
from ..reading.sources import real_path
from ..writing.atomic_write import apply_changes
from ..writing.changes import Change
from ..writing.ownership import normalized, stamped
from .console import complain, count, say


def scan(source: Path, output: Path, plain: bool) -> None:
    try:
        from ..scanning.schema import scan as scan_tree
    except ModuleNotFoundError as error:
        raise CommandError(
            f"ndops scan needs {error.name}; install ndops with its extra: pip install '.[scan]'"
        ) from None
    if not source.exists():
        raise CommandError(f"{source}: there is no such folder")
    if output.exists() and not output.is_file():
        what = "a folder" if output.is_dir() else "no plain file"
        raise CommandError(f"{output} is {what}; -o names the schema file to write")
    found = scan_tree(source, plain)
    for warning in found.warnings:
        complain(warning)
    if not found.op_count:
        raise CommandError(
            f"{source} holds no *_OP_IMPL macro; in ND4J, scan libnd4j/include/ops/declarable"
        )
    old, new = output.read_bytes() if output.exists() else None, stamped("", found.text)
    text = normalized(old or b"")
    if text not in ("", found.text, stamped("", text.partition("\n")[2])):
        raise CommandError(
            f"{output} was not written by ndops scan, or has been edited since, so nothing was "
            "written. Name another file, or remove this one."
        )
    if text != new:
        apply_changes([Change(real_path(output), old, new)])
    say(f"{output}: {count(found.op_count, 'op')}, {count(len(found.warnings), 'warning')}")
