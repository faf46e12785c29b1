"""`ndops generate --watch`."""

from pathlib import Path

import watchfiles

from ..problems import Refusal
from ..reading.sources import is_schema_name
from .console import complain, say
from .generate import generate
from .settings import Job


def watch(job: Job, *, force: bool) -> None:
    """Regenerate after each save, until interrupted."""
    sources = [schema.resolve() for schema in job.schemas]
    # Editors save by renaming, which a watch on the file itself would not survive.
    folders = {source if source.is_dir() else source.parent for source in sources}
    for folder in folders:
        if not folder.is_dir():
            raise Refusal(f"{folder}: there is no such folder to watch")

    def is_source(_: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        return path in sources or (
            is_schema_name(path) and any(each in path.parents for each in sources)
        )

    saves = watchfiles.watch(
        *folders,
        watch_filter=is_source,
        recursive=any(source.is_dir() for source in sources),
        step=20,  # milliseconds of quiet that end a save
        rust_timeout=200,
        yield_on_timeout=True,
        raise_interrupt=False,
    )
    # The first timeout shows that the watch has begun, so no save can slip in after the first run.
    for turn, changes in enumerate(saves):
        if turn == 0 or changes:
            try:
                generate(job, force=force)
            except (Refusal, OSError) as refusal:
                complain(str(refusal))
            say("Watching for changes; Ctrl+C stops.")
