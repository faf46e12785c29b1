"""Tell what a path holds, and parse it. A file's extension says nothing of its form."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from google.protobuf import message, text_format

from ..samediff.other_formats import other_format
from . import messages
from .messages import Damaged, Message

_SAVED_MODEL_NAMES = ("saved_model.pb", "saved_model.pbtxt")
_MOST_BYTES = 2**31
_HOW_TO_EXPORT = (
    "which holds layers and no graph. Export it as a SavedModel, with "
    'keras.models.load_model(path).export("folder"), and import that folder'
)
_STRANGERS = {
    rb"PK\x03\x04|\x89HDF": f"it is an archive, such as a .keras or .h5 file, {_HOW_TO_EXPORT}",
    rb"(?s).{4}TFL3": "it is a TensorFlow Lite file; import the model that it was made from",
    rb"\x1f\x8b": "it is compressed with gzip; unpack it first",
}
"""How files of other kinds start."""


def model_file(path: Path) -> Path:
    """The path itself, or the SavedModel's main file if it is a folder."""
    if not path.is_dir():
        return path
    for name in _SAVED_MODEL_NAMES:
        if (path / name).is_file():
            return path / name
    if (path / "model.weights.h5").is_file():
        raise ValueError(f"it is Keras' own format, {_HOW_TO_EXPORT}")
    inner = sorted(file.parent.name for file in path.glob("*/saved_model.pb*"))
    hint = f"; did you mean its folder {inner[-1]!r}?" if inner else ""
    raise ValueError(f"the folder has no saved_model.pb{hint}")


def read_message(file: Path) -> Message:
    """The GraphDef or SavedModel in a file."""
    with file.open("rb") as stream:
        start = stream.read(8)
    for mark, cause in _STRANGERS.items():
        if re.match(mark, start):
            raise ValueError(cause)
    if re.fullmatch(r"\.(ckpt|index|meta|data-\d+-of-\d+)", file.suffix):
        raise ValueError("it is part of a checkpoint; export a SavedModel, or a frozen graph")
    if file.stat().st_size > _MOST_BYTES:
        raise Damaged("it is larger than 2 GiB")
    content = file.read_bytes()
    for kind in ("GraphDef", "SavedModel"):
        with contextlib.suppress(message.DecodeError):
            if _has_nodes(found := messages.parse(kind, content)):
                return found
    if stranger := other_format(file):
        raise ValueError(f"it is {stranger}")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Damaged("it is neither a whole binary message nor text in UTF-8") from None
    found = messages.new("SavedModel" if file.name in _SAVED_MODEL_NAMES else "GraphDef")
    try:
        text_format.Parse(text, found, allow_unknown_field=True)
    except text_format.ParseError as error:
        raise Damaged(f"it is no whole binary message, and as text: {error!s:.200}") from None
    if not _has_nodes(found):
        raise Damaged("it has no nodes")
    return found


def is_saved_model(found: Message) -> bool:
    return hasattr(found, "meta_graphs")


def _has_nodes(found: Message) -> bool:
    """Protobuf skips the fields that it does not know, so many unrelated files parse."""
    graphs = [meta.graph_def for meta in found.meta_graphs] if is_saved_model(found) else [found]
    nodes = [node for graph in graphs for node in graph.node]
    return bool(nodes) and all(node.name and node.op.isprintable() and node.op for node in nodes)
