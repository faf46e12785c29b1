"""Change a SameDiff file's records."""

from pathlib import Path

from ndops_runtime.formats.samediff import checksums, tables


def edited(source, edit, target="edited.fb"):
    record = tables.read_graph(Path(source).read_bytes())
    edit(record)
    pieces = tables.write_graph(record)
    Path(target).write_bytes(b"".join(checksums.with_seal(pieces) if "ndops" in record else pieces))
    return target


def as_java_would_save(file):
    """The file without ndops' own record, so that its graph must be read from the frames."""
    return edited(file, lambda record: record.pop("ndops"), Path(file).with_name("java.fb"))
