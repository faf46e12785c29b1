"""What there is to say about an op. Docstrings, `ndops show` and the reference share it."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..model import KINDS, Config, Dtypes, Op, Output, Parameter, Slot, SlotKind, ValueKind
from . import functions, hints
from .examples import example_of
from .layout import Code, Group, flat, literal, tuple_of
from .type_tree import Basic, Type, in_docs, members

_DTYPES = {
    Dtypes.NUMBERS: "Integers or floats.",
    Dtypes.NUMBERS_OR_BOOLEANS: "Numbers or booleans.",
    Dtypes.FLOATS: "Floats.",
    Dtypes.REALS: "Integers become float32.",
    Dtypes.WIDE_REALS: "Integers become float64.",
    Dtypes.SUMMANDS: "Numbers or booleans.",
    Dtypes.INTEGERS: "Integers.",
    Dtypes.STRINGS: "Strings.",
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
    slots_title: str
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


def _shown(default: object) -> str:
    if isinstance(default, tuple):
        return flat(tuple_of([_shown(item) for item in default]))
    is_infinite = isinstance(default, float) and not math.isfinite(default)
    return repr(default) if is_infinite else flat(literal(default))


def signature(op: Op) -> Code:
    """The function's signature, as docs show it."""

    def declare(name: str, kind: Type, parameter: Parameter) -> str:
        default = f" = {_shown(parameter.shown_default)}" if parameter.has_default else ""
        return f"{name}: {in_docs(kind)}{default}"

    items = functions.declarations(op, hints.accepted_types(op), declare)
    return Group(f"{op.path}(", items, f") -> {in_docs(hints.result_type(op))}")


@functools.cache
def _alternatives(kind: Type) -> str:
    return " or ".join(in_docs(member) for member in members(kind) if member != Basic.NONE)


def config_entries(config: Config) -> list[Entry]:
    return [_parameter_entry(option, hints.option_type(option)) for option in config.parameters]


def _parameter_entry(parameter: Parameter, accepted: Type) -> Entry:
    is_seed = parameter.kind == ValueKind.SEED
    kind = "int | Generator" if is_seed else _alternatives(accepted) or "None"
    if parameter.shown_default is not None:
        kind += f", default {_shown(parameter.shown_default)}"
    elif not parameter.required:
        kind += ", optional"
    sentences = [parameter.doc, _DTYPES.get(parameter.dtypes, "")]
    if parameter.width:
        sentences.append(f"One value, or {parameter.width}.")
    if parameter.former_names:
        sentences.append(f"Formerly {', '.join(parameter.former_names)}.")
    if parameter.deprecated is not None:
        sentences.append(f"Deprecated. {parameter.deprecated}")
    name = f"*{parameter.name}" if parameter.is_variadic else parameter.name
    return Entry(name, kind, " ".join(" ".join(sentences).split()))


def _remark(parameter: Parameter) -> str:
    if parameter.choices and parameter.kind == ValueKind.INTEGER:
        codes = (f"{code} is {name}" for code, name in enumerate(parameter.choices) if name)
        return f" ({', '.join(codes)})"
    if parameter.implied:
        return " (derived)" if parameter.derived_by else " (fixed)"
    return ""


def _slots(op: Op) -> list[str]:
    entries: list[tuple[Slot, str]] = []
    for parameter in (*op.parameters, *op.implied):
        for slot in parameter.slots:
            at = str(slot.at)
            if parameter.width > 1 and slot.kind != SlotKind.INPUTS:
                at += f"-{slot.at + parameter.width - 1}"
            elif parameter.many and (
                slot.kind != SlotKind.INPUTS or parameter.is_tensors or parameter.is_variadic
            ):
                at += ".."
            entries.append((slot, f"{at} {parameter.name}{_remark(parameter)}"))
        if parameter.flag:
            entries.append(
                (parameter.flag, f"{parameter.flag.at} whether {parameter.name} is an input")
            )
    lines = []
    entries.sort()
    for kind in KINDS:
        texts = [text for slot, text in entries if slot.kind == kind]
        if texts:
            lines.append(
                f"{kind if kind == SlotKind.INPUTS else kind[0] + 'Args'}: {'; '.join(texts)}"
            )
    return lines


def _notes(op: Op) -> list[str]:
    notes = []
    if op.is_extension:
        instead = " A file for Java holds its definition." if op.is_defined else ""
        notes.append(f"This op is ndops' own: ND4J lacks it.{instead}")
    if op.deprecated is not None:
        notes.append(f"Deprecated. {op.deprecated}")
    if op.link and op.kernel_module:
        notes.append(f"Runs `{op.kernel_module}.{op.function_name}`, by a patch.")
    elif op.link and not op.is_defined:
        notes.append(f"Runs the catalogue's kernel for {op.link.name}.")
    elif not op.kernel_module and not op.is_defined:
        notes.append(
            "The schema names no kernel for this op, so running it raises MissingKernelError."
        )
    notes += [
        f"`{output.name}` is defined as `{output.definition.text}`."
        for output in op.outputs
        if output.definition
    ]
    if op.configs:
        notes.append(f"Takes the options of {', '.join(f'`{name}`' for name in op.configs)}.")
    if op.no_gradient:
        notes.append(f"No gradient. {op.no_gradient}")
    names = {
        "ND4J op" if op.is_nd4js and not op.is_extension else "Schema name": (op.name,),
        "Aliases": op.aliases,
        "Formerly": tuple(former.name for former in op.former_names),
        "Java": op.java_names,
        "ONNX": op.onnx_names,
        "TensorFlow": op.tensorflow_names,
    }
    notes.append(
        " ".join(f"{label}: {', '.join(known)}." for label, known in names.items() if known)
    )
    return [" ".join(note.split()) for note in notes]


def _result_entry(output: Output, op: Op) -> Entry:
    kind = hints.output_type(output, hints.type_variable(op))
    doc = (
        f"{output.doc} Formerly {', '.join(output.former_names)}."
        if output.former_names
        else output.doc
    )
    return Entry(output.name, " or ".join(map(in_docs, members(kind))), " ".join(doc.split()))


def manual_of(op: Op, accepted: Sequence[Type] = ()) -> Manual:
    """`accepted` spares working out the parameters' types again."""
    return Manual(
        paragraphs(op.doc) or [f"The op {' '.join(op.name.split())}."],
        list(map(_parameter_entry, op.parameters, accepted or hints.accepted_types(op))),
        [_result_entry(output, op) for output in op.outputs],
        _notes(op),
        "ND4J slots" if op.is_nd4js else "Slots",
        [] if op.is_extension else _slots(op),
        example_of(op),
    )
