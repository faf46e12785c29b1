"""`ndops generate --tracked`. pre-commit sees only changes to files that git knows."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ..reading.sources import git, real_path
from .console import count, say


def report_untracked(files: Iterable[Path]) -> bool:
    """Name those of `files` that a commit would leave out. Returns whether there are any."""
    try:
        listed = git("ls-files", "--others", "--exclude-standard", "-z", ":/")
    except subprocess.CalledProcessError as error:
        say(f"Not checked for untracked files: {error.stderr.decode(errors='replace').strip()}")
        return False
    untracked = {real_path(Path(os.fsdecode(name))) for name in listed.split(b"\0")}
    left_out = [file for file in files if real_path(file) in untracked]
    if not left_out:
        return False
    lines = [f"{file}: untracked" for file in left_out]
    say("\n".join([*lines, f"The commit would lack {count(len(left_out), 'file')}; use git add."]))
    return True
