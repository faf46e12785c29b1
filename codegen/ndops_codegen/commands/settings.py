"""Decide what to work on, from the command line and `[tool.ndops]`."""

import dataclasses
import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import catalogue
from ..model import PackageOptions
from ..paths import relative_path
from ..problems import RULES, CommandError, Level, did_you_mean
from ..reading.sources import git, is_in_git, name_in_git, real_path
from .console import complain

_OPTIONS = [field.name for field in dataclasses.fields(PackageOptions)]
_KEYS = ("schema", "output", "docs", "lint", "skip", *_OPTIONS)
_EXAMPLE = """For example:

    ndops generate ops.pbtxt -o my_ops

or, in pyproject.toml:

    [tool.ndops]
    schema = "ops.pbtxt"
    output = "my_ops\""""


class Settings(NamedTuple):
    """What `[tool.ndops]` says. Its paths lead from the current folder."""

    file: Path = Path("pyproject.toml")
    schemas: Sequence[Path] = ()
    output: Path | None = None
    docs: Path | None = None
    options: PackageOptions = PackageOptions()
    levels: Mapping[str, Level] = {}
    skipped: Mapping[str, Sequence[str]] = {}
    """The checks that `ndops test` leaves out, by op."""


class Job(NamedTuple):
    """All that a run of `generate` needs, from the command line and the settings together."""

    schemas: list[Path]
    output: Path
    docs: Path | None
    options: PackageOptions
    levels: Mapping[str, Level]
    skipped: Mapping[str, Sequence[str]]
    roots: list[Path]
    """Where the user's modules may be, besides next to the package."""


def job_from(
    schemas: Sequence[Path] = (),
    output: Path | None = None,
    docs: Path | None = None,
    **options: Any,
) -> Job:
    """`options` are fields of PackageOptions. Each that is not empty replaces the project's."""
    if output is None and schemas:
        raise CommandError(f"Say where to write the package, with -o DIR. {_EXAMPLE}")
    if output is None:
        settings = required_settings("-o DIR")
        settings = settings._replace(docs=docs or settings.docs)
    else:
        settings = optional_settings()
        is_its_package = settings.output and real_path(settings.output) == real_path(output)
        own = settings.options if is_its_package and schemas else PackageOptions()
        settings = settings._replace(schemas=schemas, output=output, docs=docs, options=own)
    given = {name: value for name, value in options.items() if value}
    return _job(settings._replace(options=dataclasses.replace(settings.options, **given)))


def job_in(file: Path) -> Job:
    return _job(_read(file) or Settings(file))


def _job(settings: Settings) -> Job:
    if settings.output is None:
        raise CommandError(
            f"{settings.file}: [tool.ndops] does not say where to write the package. {_EXAMPLE}"
        )
    project = settings.file.parent
    roots = [Path(), project, project / "src", *(schema.parent for schema in settings.schemas)]
    roots += real_path(settings.output).parents
    schemas = list(settings.schemas) or [catalogue.FOLDER]
    return Job(
        schemas,
        settings.output,
        settings.docs,
        settings.options,
        settings.levels,
        settings.skipped,
        roots,
    )


def project_roots() -> list[Path]:
    """Where the project's own packages may lie."""
    project = next((file.parent for file in settings_files() if file.is_file()), Path())
    return [Path(), project, project / "src"]


def settings_files() -> list[Path]:
    """Where [tool.ndops] may be, the nearest first."""
    folders = Path.cwd(), *Path.cwd().parents
    return [Path(relative_path(folder / "pyproject.toml")) for folder in folders]


def required_settings(instead: str) -> Settings:
    settings = _nearest()
    if settings is None:
        raise CommandError(
            f"Nothing to go on: no {instead}, and no [tool.ndops] in a pyproject.toml. {_EXAMPLE}"
        )
    return settings


def settings_at(revision: str) -> Settings:
    """The project's settings at a git revision, or if it had none then, as they are now."""
    now = required_settings("REV:PATH")
    name = name_in_git(revision, now.file)
    return (_parsed(now.file, git("cat-file", "blob", name)) if is_in_git(name) else None) or now


def optional_settings() -> Settings:
    """The settings for a command that can do without them. A broken file is only a warning."""
    try:
        return _nearest() or Settings()
    except CommandError as error:
        complain(f"warning: the settings are ignored. {error}")
        return Settings()


def _nearest() -> Settings | None:
    return next(filter(None, map(_read, filter(Path.is_file, settings_files()))), None)


def _read(file: Path) -> Settings | None:
    return _parsed(file, file.read_bytes())


def _parsed(file: Path, data: bytes) -> Settings | None:
    import tomllib  # a run that is given its schema may need no settings, so it loads late

    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except RecursionError:
        raise CommandError(f"{file}: its arrays or tables are nested too deeply") from None
    except ValueError as error:
        raise CommandError(f"{file}: this is not valid TOML: {error}") from None
    match document:
        case {"tool": {"ndops": {"version": True} as table}, "project": {"version": version}}:
            return _settings_in(file, {**table, "version": version})
        case {"tool": {"ndops": table}}:
            return _settings_in(file, table)
    return None


def _settings_in(file: Path, table: object) -> Settings:
    if not isinstance(table, dict):
        raise CommandError(f"{file}: tool.ndops must be a table. {_EXAMPLE}")
    for key in table:
        if key not in _KEYS:
            raise CommandError(
                f"{file}: [tool.ndops] has no setting {key}{did_you_mean(key, _KEYS)}"
            )

    def texts(key: str, expected: str, may_be_list: bool = False) -> list[str]:
        if key not in table:
            return []
        values = table[key] if may_be_list and isinstance(table[key], list) else [table[key]]
        is_empty = not values and key == "schema"
        if is_empty or not all(_is_text(value) for value in values):
            raise CommandError(f"{file}: {key} in [tool.ndops] must be {expected}")
        return list(values)

    def path(key: str) -> Path | None:
        return next((file.parent / name for name in texts(key, "a path")), None)

    schemas = [file.parent / name for name in texts("schema", "a path or a list of paths", True)]
    options = PackageOptions(
        include=tuple(texts("include", "a glob or a list of globs", True)),
        exclude=tuple(texts("exclude", "a glob or a list of globs", True)),
        doc="".join(texts("doc", "a string")),
        header="".join(texts("header", "a string")),
        version="".join(texts("version", "a string, or true if [project] has a version")),
        extras="".join(texts("extras", "a module's name")),
    )
    levels = table.get("lint", {})
    if not isinstance(levels, dict):
        raise CommandError(f'{file}: tool.ndops.lint must be a table, such as missing-doc = "off"')
    checked = {
        rule: checked_level(rule, level, f"{file}: [tool.ndops.lint]")
        for rule, level in levels.items()
    }
    skipped = table.get("skip", {})
    if not isinstance(skipped, dict) or not all(
        type(names) is list and all(map(_is_text, names)) for names in skipped.values()
    ):
        raise CommandError(f'{file}: tool.ndops.skip must be a table, such as my_op = ["gradient"]')
    return Settings(file, schemas, path("output"), path("docs"), options, checked, skipped)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


def checked_level(rule: str, level: object, source: str) -> Level:
    if rule not in RULES:
        raise CommandError(f"{source}: there is no rule {rule}{did_you_mean(rule, RULES)}")
    if not isinstance(level, str) or level not in tuple(Level):
        raise CommandError(
            f'{source}: {rule} must be "off", "warning" or "error", not {reprlib.repr(level)}'
        )
    if RULES[rule] and level != Level.ERROR:
        raise CommandError(
            f"{source}: {rule} stays an error, since no package can be made despite it"
        )
    return Level(level)
