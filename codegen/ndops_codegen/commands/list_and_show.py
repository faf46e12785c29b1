"""`ndops list` and `ndops show`."""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from ..catalogue import FOLDER, load_catalogue
from ..model import Op, Package
from ..problems import CommandError, Report, did_you_mean
from ..reading.sources import real_path
from ..rendering import docstrings, op_docs
from ..rendering.layout import lay_out
from .console import complain, say
from .package_loader import load_package
from .settings import optional_settings


def _packages(schemas: Sequence[Path]) -> list[Package]:
    """Where to look: in `schemas` alone, or else in the project and then in the catalogue."""
    if schemas:
        return [load_package(schemas, Report())]
    settings = optional_settings()
    own = settings.schemas
    if not own or list(map(real_path, own)) == [FOLDER]:
        return [load_catalogue()]
    try:
        return [load_package(own, Report(), settings.options), load_catalogue()]
    except CommandError:
        complain("warning: the project's schema is left out, since `ndops lint` finds errors.")
        return [load_catalogue()]


def _names(op: Op) -> list[str]:
    """Every name that finds the op. Its own come first, and those of other frameworks last."""
    former = [former.name for former in op.former_names]
    own = [op.name, op.path, op.function_name, op.class_name, *op.aliases, *former]
    return [*own, *op.java_names, *op.onnx_names, *op.tensorflow_names]


def _folded(text: str) -> str:
    return text.casefold().replace("_", "")


def _closeness(op: Op, word: str) -> int | None:
    names = [_folded(name) for name in _names(op)]
    docs = " ".join(
        [op.doc, *(parameter.doc for parameter in op.parameters if not op.link)]
    ).casefold()
    tests = (
        _folded(word) in names,
        any(_folded(word) in name for name in names),
        word.casefold() in docs,
    )
    return tests.index(True) if True in tests else None


def list_ops(word: str | None, schemas: Sequence[Path]) -> None:
    packages = _packages(schemas)
    listings = list(filter(None, (_listing(package, word) for package in packages)))
    known = [name for package in packages for name in package.by_name]
    nothing = f"No op matches {word!r}{did_you_mean(word or '', known)}"
    say("\n\nIn ndops' catalogue:\n".join(listings) or nothing)


def _listing(package: Package, word: str | None) -> str:
    ranked = [(_closeness(op, word) if word else 0, op.path, op) for op in package.ops]
    found = [op for _, _, op in sorted(rank for rank in ranked if rank[0] is not None)]
    labels = [op.path if op.name == op.function_name else f"{op.path} ({op.name})" for op in found]
    column = min(max(map(len, labels), default=0), 36)
    room = max(shutil.get_terminal_size((120, 24)).columns - column - 3, 30)
    return "\n".join(
        f"{label:{column}}  {textwrap.shorten(op.summary, room, placeholder='...')}".rstrip()
        for label, op in zip(labels, found, strict=True)
    )


def _named(package: Package, name: str) -> Op | None:
    if name in package.by_name:
        return package.by_name[name]
    exact = [
        (_names(op).index(name), op.namespace == "legacy", op.name)
        for op in package.ops
        if name in _names(op)
    ]
    if exact:
        return package.by_name[min(exact)[2]]
    return next((op for op in package.ops if _closeness(op, name) == 0), None)


def show_op(name: str, schemas: Sequence[Path]) -> None:
    packages = _packages(schemas)
    op = next(filter(None, (_named(package, name) for package in packages)), None)
    if op is None:
        known = [key for found in packages for key in (*found.by_name, *found.by_function_name)]
        raise CommandError(
            f"No op is named {name!r}{did_you_mean(name, known) or '; try ndops list WORD'}"
        )
    lines = docstrings.docstring_lines(op_docs.docs_of(op))
    say("\n".join([lay_out(op_docs.signature(op)), f"Class: ops.{op.class_name}", "", *lines]))
