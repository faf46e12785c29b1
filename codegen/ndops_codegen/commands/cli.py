"""The command line. Each subcommand imports its work when it runs, to start quickly."""

import atexit
import functools
import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..problems import CommandError
from .console import complain
from .output_formats import Format

_PATH = click.Path(path_type=Path, readable=False)


def _finish(work: Callable[[], int | None]) -> None:
    try:
        status = work()
    except CommandError as error:
        complain(str(error))
        status = 2
    except OSError as error:
        complain(f"{error.filename or 'ndops'}: error: {error.strerror or error}")
        status = 2
    sys.exit(status or 0)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ndops")
def main() -> None:
    """Generate a typed Python library of array ops from a schema.

    A SCHEMA is a text or binary protobuf file, a folder of them, or an nd4j-api jar.

    The exit status is 0 if all is well, 1 if a check or a test found a fault, and 2 if the input
    cannot be used.
    """
    # A run makes many objects and few cycles, so collecting as often as usual only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # nor need they be collected as Python exits


@main.command()
@click.argument("folder", metavar="DIR", type=_PATH)
def init(folder: Path) -> None:
    """Begin a project for a library of ops.

    It has a schema, a kernel and tests, and builds a wheel.
    """
    from .init import init as run

    _finish(lambda: run(folder))


@main.command()
@click.argument("schemas", metavar="[SCHEMA]...", nargs=-1, type=_PATH)
@click.option("-o", "--output", metavar="DIR", type=_PATH, help="The package's own folder.")
@click.option("--check", is_flag=True, help="Write nothing; show the drift, and exit 1 if any.")
@click.option("--watch", is_flag=True, help="Regenerate whenever the schema is saved.")
@click.option("--force", is_flag=True, help="Overwrite files that are edited or not ours.")
@click.option("--tracked", is_flag=True, help="Exit 1 if git would leave a file out of a commit.")
@click.option("--stubs", is_flag=True, help="Append missing kernels and rules to your own file.")
@click.option("--strict", is_flag=True, help="Exit 1 if a kernel or rule is missing or unfit.")
@click.option("--docs", metavar="DIR", type=_PATH, help="Also write a Markdown reference.")
@click.option("--include", metavar="GLOB", multiple=True, help="Keep only the ops so named.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out the ops so named.")
@click.option("--package-doc", "doc", metavar="TEXT", help="The package's docstring.")
@click.option("--package-version", "version", metavar="TEXT", help="The package's __version__.")
@click.option("--header", metavar="TEXT", help="A comment for each module, such as a licence.")
@click.option("--extras", metavar="MODULE", help="A module whose names the package exports too.")
def generate(
    schemas: tuple[Path, ...],
    output: Path | None,
    check: bool,
    watch: bool,
    force: bool,
    tracked: bool,
    stubs: bool,
    strict: bool,
    docs: Path | None,
    **options: object,
) -> None:
    """Generate a package of op classes and functions.

    With -o alone, generate ndops' own catalogue. With no arguments, use the nearest
    [tool.ndops] in a pyproject.toml.
    """
    from .generate import generate as run_once
    from .settings import job_from

    if check and (watch or stubs):
        raise click.UsageError(f"--check and --{'watch' if watch else 'stubs'} cannot be combined")
    find_job = functools.partial(job_from, schemas, output, docs, **options)
    run = functools.partial(
        run_once, check=check, force=force, tracked=tracked, stubs=stubs, strict=strict
    )
    if watch:
        from .watch import watch as run_on_saves

        _finish(lambda: run_on_saves(find_job, run))
    _finish(lambda: run(find_job()))


@main.command()
@click.argument("folder", metavar="[DIR]", required=False, type=_PATH)
@click.option("--op", "patterns", metavar="GLOB", multiple=True, help="Test only these ops.")
@click.option("--strict", is_flag=True, help="Also fail on what the schema leaves unchecked.")
def test(folder: Path | None, patterns: tuple[str, ...], strict: bool) -> None:
    """Run each op's example, and check the op on further calls.

    DIR is a generated package; by default, that of [tool.ndops]. A failure exits with 1.
    """
    from .test import test as run

    _finish(lambda: run(folder, patterns, strict))


_format_option = click.option(
    "--format",
    "style",
    type=click.Choice([style.value for style in Format]),
    default=Format.TEXT.value,
    help="For people, as JSON, or as annotations of GitHub Actions.",
)


@main.command()
@click.argument("schemas", metavar="[SCHEMA]...", nargs=-1, type=_PATH)
@click.option("--ignore", metavar="RULE", multiple=True, help="Switch a warning off.")
@click.option("--error", metavar="RULE", multiple=True, help="Make a warning an error.")
@_format_option
def lint(
    schemas: tuple[Path, ...], ignore: tuple[str, ...], error: tuple[str, ...], style: str
) -> None:
    """Report every problem in a schema; exit 1 if any is an error.

    With no SCHEMA, lint that of [tool.ndops], and its kernels too.
    """
    from .lint import lint as run

    _finish(lambda: run(schemas, ignore, error, Format(style)))


@main.command()
@click.argument("old", default="HEAD")
@click.argument("new", required=False)
@_format_option
def diff(old: str, new: str | None, style: str) -> None:
    """Tell what changes for callers from OLD to NEW.

    It exits with 1 if a call may break, or give other values.

    Each is a SCHEMA, git's REV:PATH, or a bare REV for the schema of [tool.ndops] as it
    was then. By default OLD is HEAD, and NEW is that schema as it is now.
    """
    from .diff import diff as run

    _finish(lambda: run(old, new, Format(style)))


_schema_option = click.option(
    "--schema",
    "schemas",
    multiple=True,
    type=_PATH,
    help="Look here, not in the project and the catalogue.",
)
_import_option = click.option(
    "--import",
    "modules",
    metavar="MODULE",
    multiple=True,
    help="Import this first, for a model with ops of your own.",
)


@main.command("list")
@click.argument("word", required=False)
@_schema_option
def list_command(word: str | None, schemas: tuple[Path, ...]) -> None:
    """List ops, or those whose names or docs hold WORD.

    Names include aliases, and ONNX, TensorFlow and Java class names.
    """
    from .list_and_show import list_ops

    _finish(lambda: list_ops(word, schemas))


@main.command()
@click.argument("name", metavar="OP|FILE")
@_schema_option
@_import_option
def show(name: str, schemas: tuple[Path, ...], modules: tuple[str, ...]) -> None:
    """Print an op's signature and docs, or a model's summary.

    A model is a SameDiff file, an ONNX file, a GraphDef or a SavedModel's folder.
    """
    from .list_and_show import show_op
    from .model_files import is_model, show_model

    _finish(lambda: show_model(Path(name), modules) if is_model(name) else show_op(name, schemas))


@main.command()
@click.argument("source", metavar="IN", type=_PATH)
@click.argument("target", metavar="OUT", type=_PATH)
@click.option("--output", "outputs", metavar="NAME", multiple=True, help="Keep only these values.")
@click.option("--opset", type=int, help="The opset of an ONNX file that is written.")
@click.option("--signature", metavar="KEY", help="The signature of a SavedModel that is read.")
@click.option("--trainable", is_flag=True, help="Make an imported model's floats weights.")
@_import_option
def convert(source: Path, target: Path, modules: tuple[str, ...], **options: Any) -> None:
    """Convert a model to a SameDiff file (.fb) or to ONNX (.onnx).

    IN is a SameDiff file, an ONNX file, a TensorFlow GraphDef or a SavedModel's folder.
    """
    from .model_files import convert as run

    _finish(lambda: run(source, target, modules, options))


@main.command()
@click.argument("source", metavar="SOURCE_DIR", type=_PATH)
@click.option(
    "-o", "--output", metavar="FILE", type=_PATH, required=True, help="The schema to write."
)
@click.option("--plain", is_flag=True, help="Keep to ND4J's own fields.")
def scan(source: Path, output: Path, plain: bool) -> None:
    """Derive a schema from libnd4j's C++ source."""
    from .scan import scan as run

    _finish(lambda: run(source, output, plain))
