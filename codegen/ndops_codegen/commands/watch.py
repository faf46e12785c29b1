"""`ndops generate --watch`."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

import watchfiles

from ..problems import CommandError
from ..reading.sources import real_path, schema_files
from .console import complain, say
from .settings import Job, settings_files


def watch(find_job: Callable[[], Job], run: Callable[[Job], object]) -> None:
    """Regenerate after each save of the schema or the settings, until interrupted.

    We compare the files' timestamps on a timer, and file system events only make us look sooner.
    Events alone would not do: they stop when a folder is deleted and made again, and they miss a
    schema that is added to the settings later.
    """
    schemas = find_job().schemas
    sources = [real_path(schema) for schema in schemas]
    # Editors save by renaming, which a watch on the file itself would not survive.
    folders = {source if source.is_dir() else source.parent for source in sources}
    for folder in folders:
        if not folder.is_dir():
            raise CommandError(f"{folder}: there is no such folder to watch")
    wakings = watchfiles.watch(
        *folders,
        watch_filter=None,
        recursive=any(source.is_dir() for source in sources),
        step=20,  # milliseconds of quiet that end a save
        rust_timeout=250,
        yield_on_timeout=True,
        raise_interrupt=False,
    )
    seen = None
    for _ in wakings:
        stamps = _stamps(schemas)
        if stamps == seen:
            continue
        seen = stamps
        try:
            job = find_job()
            if job.schemas != schemas:
                schemas, seen = job.schemas, _stamps(job.schemas)
            run(job)
        except (CommandError, OSError) as error:
            complain(str(error))
        say("Watching for changes; Ctrl+C stops.")


def _stamps(schemas: Sequence[Path]) -> dict[Path, tuple[int, ...]]:
    stamps: dict[Path, tuple[int, ...]] = {}
    for source in (*settings_files(), *schemas):
        with contextlib.suppress(OSError):  # a folder may vanish while it is listed
            for file in filter(Path.exists, schema_files(source)):
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return stamps
