"""Summarize or convert a model's file for the `ndops` command, whatever its format."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..errors import GraphError
from ..formats.file_names import data_file_of
from ..formats.samediff.loading import CustomOps, load
from . import display
from .graph import Graph

_TENSORFLOW_SUFFIXES = (".pb", ".pbtxt", ".keras", ".h5", ".tflite", ".ckpt", ".index", ".meta")
_ONNX_START = re.compile(rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")
"""The first bytes of an ONNX model: its IR version, and the tag of another field.

A SavedModel starts in the same way, but with version 1.
"""


def _format_of(path: Path) -> Literal["samediff", "onnx", "tensorflow"]:
    """Guess a file's format from its first bytes or its name. The reader reports a wrong guess."""
    if path.is_dir():
        return "tensorflow"
    with path.open("rb") as file:
        start = file.read(3)
    suffix = path.suffix.lower()
    if _ONNX_START.match(start) or suffix == ".onnx":
        return "onnx"
    is_graph_def = start.startswith(b"\n") and suffix != ".fb"
    return "tensorflow" if is_graph_def or suffix in _TENSORFLOW_SUFFIXES else "samediff"


def _open_model(
    path: Path, outputs: Sequence[str] = (), signature: str | None = None, trainable: bool = False
) -> Graph:
    kind = _format_of(path)
    if kind == "tensorflow":
        return Graph.from_tensorflow(
            path, trainable=trainable, signature=signature, outputs=outputs
        )
    if signature is not None:
        raise GraphError(f"{path} is no SavedModel, so it has no signatures")
    if kind == "onnx":
        return Graph.from_onnx(path, trainable=trainable)
    if trainable:
        raise GraphError(f"{path} is a SameDiff file, which says itself what is trainable")
    return Graph.load(path)


def summary_of(path: Path, stand_ins: bool) -> str:
    """The graph's summary. With `stand_ins`, a SameDiff file's custom ops need not be defined."""
    if not stand_ins or _format_of(path) != "samediff":
        return _open_model(path).summary()
    return display.summary(load(path, CustomOps({}, stand_ins=True)).program)


def _files_of(path: Path) -> list[Path]:
    """All the files that the model is stored in."""
    kind = _format_of(path)
    if kind == "onnx":
        from ..formats.onnx.importing.files import external_files

        return [path, *external_files(path)]
    if kind == "samediff":
        return [path]
    folder = path if path.is_dir() else path.parent
    parts = ("saved_model.pb*", "fingerprint.pb", "variables/*", "assets/**/*")
    is_saved_model = path.is_dir() or path.stem == "saved_model"
    return [path, *(file for part in parts if is_saved_model for file in folder.glob(part))]


def _refuse_overwriting(source: Path, target: Path) -> None:
    written = [Path(os.path.realpath(target))]
    if target.suffix.lower() == ".onnx":
        written.append(data_file_of(written[0]))
    for file in filter(Path.exists, written):
        for own in filter(Path.exists, _files_of(source)):
            if own.samefile(file):
                raise GraphError(
                    f"writing {target} would replace {own}, which holds the model that is "
                    "being converted; choose another name"
                )


def convert(
    source: Path,
    target: Path,
    outputs: Sequence[str],
    opset: int | None,
    signature: str | None,
    trainable: bool,
) -> None:
    suffix = target.suffix.lower()
    if suffix not in (".fb", ".onnx"):
        raise GraphError(f"{target} must end in .fb or .onnx, which tells the format to write")
    if suffix == ".fb" and opset is not None:
        raise GraphError(f"{target} is a SameDiff file, which has no opset")
    _refuse_overwriting(source, target)
    graph = _open_model(source, outputs, signature, trainable)
    if suffix == ".onnx":
        graph.to_onnx(target, outputs=outputs or None, opset=opset)
    else:
        (graph.subgraph(outputs) if outputs else graph).save(target)
