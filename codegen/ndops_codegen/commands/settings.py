"""Decide what to generate and where, from the command line or `[tool.ndops]`."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import catalogue
from ..problems import Refusal, did_you_mean

_KEYS = ("schema", "output", "docs")
_EXAMPLE = """For example:

    ndops generate ops.pbtxt -o my_ops

or, in pyproject.toml:

    [tool.ndops]
    schema = "ops.pbtxt"
    output = "my_ops\""""


class Job(NamedTuple):
    schemas: list[Path]
    output: Path
    docs: Path | None


def job_from(schemas: Sequence[Path], output: Path | None, docs: Path | None) -> Job:
    if output is not None:
        return Job(list(schemas) or [catalogue.FOLDER], output, docs)
    if schemas:
        raise Refusal(f"Say where to write the package, with -o DIR. {_EXAMPLE}")
    for file in settings_files():
        table = _table(file) if file.is_file() else None
        if table is not None:
            job = _job_in(file, table)
            return job._replace(docs=docs or job.docs)
    raise Refusal(
        f"Nothing to go on: no -o DIR, and no [tool.ndops] in a pyproject.toml. {_EXAMPLE}"
    )


def settings_files() -> list[Path]:
    """Where [tool.ndops] may be, the nearest first."""
    folders = Path.cwd(), *Path.cwd().parents
    return [Path(os.path.relpath(folder / "pyproject.toml")) for folder in folders]


def _table(file: Path) -> Any:
    try:
        tool = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise Refusal(f"{file}: this is not valid TOML: {error}") from None
    return tool.get("ndops") if isinstance(tool, dict) else None


def _job_in(file: Path, table: Any) -> Job:
    if not isinstance(table, dict):
        raise Refusal(f"{file}: tool.ndops must be a table. {_EXAMPLE}")
    paths: dict[str, list[Path]] = {}
    for key, value in table.items():
        if key not in _KEYS:
            raise Refusal(f"{file}: [tool.ndops] has no setting {key}{did_you_mean(key, _KEYS)}")
        values = value if key == "schema" and isinstance(value, list) else [value]
        if not values or not all(isinstance(each, str) and each for each in values):
            raise Refusal(
                f"{file}: {key} in [tool.ndops] must be a path"
                + " or a list of paths" * (key == "schema")
            )
        paths[key] = [file.parent / each for each in values]
    if "output" not in paths:
        raise Refusal(f"{file}: [tool.ndops] does not say where to write the package. {_EXAMPLE}")
    return Job(
        paths.get("schema", [catalogue.FOLDER]),
        paths["output"][0],
        paths["docs"][0] if "docs" in paths else None,
    )
