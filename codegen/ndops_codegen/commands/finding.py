"""`ndops list` and `ndops show`."""

import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from ..catalogue import load_catalogue
from ..model import Op, Package
from ..problems import Refusal, Report, did_you_mean
from ..rendering import docstrings, manual
from ..rendering.layout import lay_out
from .console import say
from .loading import load_package


def _package(schemas: Sequence[Path]) -> Package:
    return load_package(schemas, Report()) if schemas else load_catalogue()


def _names(op: Op) -> list[str]:
    """Every name that the op goes by, the most its own first."""
    former = [each.name for each in op.former_names]
    own = [op.name, op.path, op.function_name, op.class_name, *op.aliases, *former]
    return [*own, *op.java_names, *op.onnx_names, *op.tensorflow_names]


def _folded(text: str) -> str:
    return text.casefold().replace("_", "")


def _closeness(op: Op, word: str) -> int | None:
    names = [_folded(name) for name in _names(op)]
    docs = " ".join([op.doc, *(each.doc for each in op.parameters if not op.link)]).casefold()
    tests = (
        _folded(word) in names,
        any(_folded(word) in name for name in names),
        word.casefold() in docs,
    )
    return tests.index(True) if True in tests else None


def list_ops(word: str | None, schemas: Sequence[Path]) -> None:
    package = _package(schemas)
    ranked = [(_closeness(op, word) if word else 0, op.path, op) for op in package.ops]
    found = [op for closeness, _, op in sorted(each for each in ranked if each[0] is not None)]
    if not found:
        say(f"No op matches {word!r}{did_you_mean(word or '', package.by_name)}")
        return
    labels = [op.path + f" ({op.name})" * (op.name != op.function_name) for op in found]
    column = min(max(map(len, labels)), 36)
    room = max(shutil.get_terminal_size((120, 24)).columns - column - 3, 30)
    summaries = [textwrap.shorten(op.summary, room, placeholder="...") for op in found]
    say(
        "\n".join(
            f"{label:{column}}  {summary}".rstrip()
            for label, summary in zip(labels, summaries, strict=True)
        )
    )


def show_op(name: str, schemas: Sequence[Path]) -> None:
    package = _package(schemas)
    exact = [
        (_names(op).index(name), op.namespace == "legacy", op.name)
        for op in package.ops
        if name in _names(op)
    ]
    loose = [op.name for op in package.ops if _closeness(op, name) == 0]
    if not exact and not loose:
        known = [*package.by_name, *package.by_function_name]
        raise Refusal(
            f"No op is named {name!r}{did_you_mean(name, known) or '; try ndops list WORD'}"
        )
    op = package.by_name[name if name in package.by_name else min(exact)[2] if exact else loose[0]]
    lines = docstrings.manual_lines(manual.manual_of(op))
    say("\n".join([lay_out(manual.signature(op)), f"Class: ops.{op.class_name}", "", *lines]))


def show_graph(path: Path) -> None:
    from ndops_runtime.errors import OpError
    from ndops_runtime.formats.samediff.loading import (
        load_to_show,  # the only command that needs the runtime
    )

    try:
        say(load_to_show(path).summary())
    except OpError as error:
        raise Refusal(str(error)) from None
