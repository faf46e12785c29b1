"""What there is to say about an op. Docstrings, `ndops show` and the reference share it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..model import KINDS, Op, Parameter, Slot
from . import hints
from .layout import Code, Group, flat, literal

_NAMESPACES = [
    "base",
    "math",
    "nn",
    "cnn",
    "rnn",
    "loss",
    "linalg",
    "image",
    "random",
    "bitwise",
    "updaters",
    "lists",
    "grad",
    "legacy",
    "ops",
]
_DTYPES = {
    "numbers": "Integers or floats.",
    "numbers_or_booleans": "Numbers or booleans.",
    "floats": "Floats.",
    "reals": "Integers become float32.",
    "integers": "Integers.",
    "strings": "Strings.",
}


class Entry(NamedTuple):
    name: str
    type: str
    text: str


class Manual(NamedTuple):
    paragraphs: list[str]
    parameters: list[Entry]
    results: list[Entry]
    notes: list[str]
    slots: list[str]
    example: list[str]


def paragraphs(doc: str) -> list[str]:
    """Running text on one line each; an indented paragraph keeps its lines."""
    found: list[str] = []
    for block in re.split(r"\n\s*\n", doc.replace("\r\n", "\n")):
        lines = [line.rstrip() for line in block.split("\n") if line.strip()]
        if found and lines and all(line.startswith("  ") for line in lines):
            margin = min(len(line) - len(line.lstrip(" ")) for line in lines)
            found.append("\n".join(f"    {line[margin:]}" for line in lines))
        elif lines:
            found.append(" ".join(block.split()))
    return found


def _default(parameter: Parameter) -> str:
    return hints.for_people(flat(literal(parameter.default)))


def signature(op: Op) -> Code:
    """The function's signature, as docs show it."""
    items = []
    starred = False
    for parameter in op.parameters:
        if parameter.is_keyword_only and not starred:
            items.append("*")
        starred = starred or parameter.is_keyword_only or parameter.is_variadic
        kind = hints.for_people(" | ".join(hints.accepted_types(parameter, op)))
        default = "" if parameter.required or parameter.is_variadic else f" = {_default(parameter)}"
        items.append(f"{'*' * parameter.is_variadic}{parameter.name}: {kind}{default}")
    return Group(f"{op.path}(", items, f") -> {hints.for_people(hints.result_type(op))}")


def parameter_entry(parameter: Parameter, types: list[str]) -> Entry:
    kind = " or ".join(hints.for_people(each) for each in types if each != "None")
    if parameter.default is not None:
        kind += f", default {_default(parameter)}"
    elif not parameter.required:
        kind += ", optional"
    sentences = [parameter.doc, _DTYPES.get(parameter.dtypes, "")]
    if parameter.width:
        sentences.append(f"One value, or {parameter.width}.")
    if parameter.former_names:
        sentences.append(f"Formerly {', '.join(parameter.former_names)}.")
    if parameter.deprecated is not None:
        sentences.append(f"Deprecated. {parameter.deprecated}")
    return Entry(
        "*" * parameter.is_variadic + parameter.name, kind, " ".join(" ".join(sentences).split())
    )


def _slots(op: Op) -> list[str]:
    entries: list[tuple[Slot, str]] = []
    for parameter in (*op.parameters, *op.implied):
        for slot in parameter.slots:
            at = str(slot.at)
            if parameter.width > 1 and slot.kind != "inputs":
                at += f"-{slot.at + parameter.width - 1}"
            elif parameter.many and (
                slot.kind != "inputs" or parameter.is_tensors or parameter.is_variadic
            ):
                at += ".."
            codes = ", ".join(
                f"{code} is {name}" for code, name in enumerate(parameter.choices) if name
            )
            remark = codes or ("derived" if parameter.derived_by else "fixed" * parameter.implied)
            entries.append((slot, f"{at} {parameter.name}{f' ({remark})' * bool(remark)}"))
        if parameter.flag:
            entries.append(
                (parameter.flag, f"{parameter.flag.at} whether {parameter.name} is an input")
            )
    lines = []
    entries.sort()
    for kind in KINDS:
        texts = [text for slot, text in entries if slot.kind == kind]
        if texts:
            lines.append(f"{kind if kind == 'inputs' else kind[0] + 'Args'}: {'; '.join(texts)}")
    return lines


def _notes(op: Op) -> list[str]:
    notes = []
    if op.deprecated is not None:
        notes.append(f"Deprecated. {op.deprecated}")
    if op.link:
        notes.append(f"Runs the catalogue's op. `ndops.{op.link.path}` has its true parameters.")
    elif not op.kernel_module:
        notes.append(
            "The schema names no kernel for this op, so running it raises MissingKernelError."
        )
    if op.configs:
        notes.append(f"Takes the options of {', '.join(f'`{name}`' for name in op.configs)}.")
    if op.no_gradient:
        notes.append(f"No gradient. {op.no_gradient}")
    names = {
        "ND4J op": (op.name,),
        "Aliases": op.aliases,
        "Formerly": tuple(former.name for former in op.former_names),
        "Java": op.java_names,
        "ONNX": op.onnx_names,
        "TensorFlow": op.tensorflow_names,
    }
    notes.append(" ".join(f"{label}: {', '.join(each)}." for label, each in names.items() if each))
    return [" ".join(note.split()) for note in notes]


def _example(op: Op) -> list[str]:
    """The example with the imports that it needs. A linked op borrows the catalogue's."""
    source = op if op.example or not op.link else op.link
    code = "\n".join(line for line in source.example if line.startswith((">>>", "...")))
    used = set(re.findall(r"(?<![\w.])(\w+)\.", code))
    imports = [">>> import numpy as np"] * ("np" in used and "import numpy" not in code)
    if source.is_stock:
        imports += [">>> import ndops"] * ("ndops" in used)
        namespaces = sorted(used.intersection(_NAMESPACES))
        imports += [f">>> from ndops import {', '.join(namespaces)}"] * bool(namespaces)
    return imports + [line.rstrip() for line in source.example]


def manual_of(op: Op) -> Manual:
    tensor = "TensorList" if hints.type_variable(op) == "_rt.L" else "Tensor"
    return Manual(
        paragraphs(op.doc) or [f"The op {' '.join(op.name.split())}."],
        [parameter_entry(each, hints.accepted_types(each, op)) for each in op.parameters],
        [
            Entry(
                each.name,
                hints.output_type(each, tensor).replace("|", "or"),
                " ".join(each.doc.split()),
            )
            for each in op.outputs
        ],
        _notes(op),
        _slots(op),
        _example(op),
    )
