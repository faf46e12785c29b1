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

_SUFFIXES = (".fb", ".zip", ".onnx", ".pb", ".pbtxt")


def is_model(name: str) -> bool:
    """Whether the argument of `show` is a path. An op's name may hold a dot, but no slash."""
    path = Path(name)
    if name.endswith(_SUFFIXES) or path.name != name or ("." in name and path.exists()):
        return True
    return any(path.glob("saved_model.pb*"))


@contextlib.contextmanager
def _reporting() -> Iterator[None]:
    """Show the runtime's warnings and errors as the command's own."""
    from ndops_runtime.errors import OpError

    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield
        except (OpError, ModuleNotFoundError) as error:
            raise CommandError("\n".join([str(error), *getattr(error, "__notes__", ())])) from None
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught or ()):
                complain(f"warning: {message}")


def show_model(path: Path) -> None:
    with _reporting():
        from ndops_runtime.graph.model_files import summary_of

        say(summary_of(path))


def convert(source: Path, target: Path, modules: Sequence[str], options: Mapping[str, Any]) -> None:
    if modules:
        sys.path.append(str(Path.cwd()))  # where a project's package lies before it is installed
    with _reporting():
        from ndops_runtime.graph import model_files

        for module in modules:
            importlib.import_module(module)
        model_files.convert(source, target, **options)
    say(f"wrote {target}")
