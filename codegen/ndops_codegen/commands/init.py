"""`ndops init`."""

import os
import shutil
import string
import sys
from pathlib import Path

from .. import naming
from ..problems import CommandError
from ..reading.sources import real_path
from ..rendering.support_files import RUNTIME_VERSION
from ..writing.atomic_write import changes_applied
from ..writing.changes import Change
from .console import complain, say
from .generate import generate
from .settings import job_in

_TEMPLATES = Path(__file__).parents[1] / "project_template"
_FILES = {
    "pyproject.toml": "pyproject.toml.in",
    "schema/${name}.pbtxt": "schema.pbtxt.in",
    "src/${name}/kernels.py": "kernels.py.in",
    "tests/test_${name}.py": "test.py.in",
}
_FILES_IF_MISSING = {"README.md": "README.md.in", ".gitignore": "gitignore.in"}
_TAKEN = {
    "ndops",
    "ndops_codegen",
    "ndops_runtime",
    "np",
    "numpy",
    "scipy",
    "pytest",
    "test",
    "tests",
}


def init(folder: Path) -> int:
    if os.path.lexists(folder) and not folder.is_dir():
        raise CommandError(f"{folder} is no folder")
    name = naming.function_name(real_path(folder).name).rstrip("_")
    if name in _TAKEN or name in sys.stdlib_module_names or not naming.is_not_keyword(name):
        name += "_ops"
    values = {
        "name": name,
        "distribution": name.replace("_", "-"),
        "ndops_version": RUNTIME_VERSION,
    }

    def filled(text: str) -> str:
        return string.Template(text).substitute(values)

    files = {folder / filled(path): template for path, template in _FILES.items()}
    in_the_way = [path for path in (*files, folder / "src" / name) if os.path.lexists(path)]
    if in_the_way:
        raise CommandError(
            f"{in_the_way[0]} is already there, so nothing was written. Name a new folder; "
            "a project that exists needs only [tool.ndops] in its pyproject.toml."
        )
    for path, template in _FILES_IF_MISSING.items():
        if not os.path.lexists(folder / path):
            files[folder / path] = template
    changes = [
        Change(path, None, filled((_TEMPLATES / template).read_text(encoding="utf-8")))
        for path, template in files.items()
    ]
    with changes_applied(changes):
        try:
            say("\n".join(f"wrote {path}" for path in files))
            status = generate(job_in(folder / "pyproject.toml"))
        except BaseException:
            # Half a project would stand in the way of the next try.
            shutil.rmtree(folder / "src" / name)
            complain(f"{folder}: the project could not be finished, so its files are removed")
            raise
    say(f"Next, in {folder}: edit schema/{name}.pbtxt; ndops generate --stubs; ndops test")
    say(f"To import {name}, run this there: pip install -e .")
    return status
