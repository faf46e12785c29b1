"""`ndops convert`, and `ndops show` for a model file. They load the runtime when they run."""

import contextlib
import importlib
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..problems import CommandError
from .console import complain, say
from .settings import project_roots

_SUFFIXES = (".fb", ".zip", ".onnx", ".pb", ".pbtxt")
_IMPORT_ADVICE = "For ops of your own, name their package with --import."


def is_model(name: str) -> bool:
    """Whether the argument of `show` is a path. An op's name may hold a dot, but no slash."""
    path = Path(name)
    if name.endswith(_SUFFIXES) or path.name != name or ("." in name and path.exists()):
        return True
    return any(path.glob("saved_model.pb*"))


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Show the runtime's warnings and errors as the command's own."""
    from ndops_runtime.errors import OpError, UnknownOpError

    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield
        except (OpError, ModuleNotFoundError) as error:
            if isinstance(error, UnknownOpError):
                error.add_note(_IMPORT_ADVICE)
            raise CommandError("\n".join([str(error), *getattr(error, "__notes__", ())])) from None
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught or ()):
                complain(f"warning: {message}")


def _import(modules: Sequence[str]) -> None:
    """A project's package is found before it is installed, but must not hide a library."""
    if modules:
        sys.path += [str(root.absolute()) for root in project_roots()]
    for module in modules:
        importlib.import_module(module)


def show_model(path: Path, modules: Sequence[str]) -> None:
    with _reporting():
        from ndops_runtime.graph.model_files import summary_of

        _import(modules)
        summary = summary_of(path, stand_ins=not modules)
    say(summary)
    if "\nCannot run: " in summary and not modules:
        say(_IMPORT_ADVICE)


def convert(source: Path, target: Path, modules: Sequence[str], options: Mapping[str, Any]) -> None:
    with _reporting():
        from ndops_runtime.graph import model_files

        _import(modules)
        model_files.convert(source, target, **options)
    say(f"wrote {target}")
