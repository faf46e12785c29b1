"""The content of an op's docs, which docstrings, `ndops show` and the reference all present."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model import (
    ARGUMENT_LISTS,
    Config,
    Dtypes,
    Formula,
    Op,
    Output,
    Parameter,
    Slot,
    SlotKind,
    ValueKind,
)
from . import functions, type_hints
from .doc_blocks import Block, Kind, blocks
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
_STATEMENT = re.compile(r"""(?:'[^']*'|"[^"]*"|[^;])+""")


class Entry(NamedTuple):
    name: str
    type: str
    blocks: tuple[Block, ...]


class OpDocs(NamedTuple):
    description: list[Block]
    parameters: list[Entry]
    results: list[Entry]
    notes: list[Block]
    example: list[str]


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

    items = functions.declarations(op, type_hints.accepted_types(op), declare)
    return Group(f"{op.path}(", items, f") -> {in_docs(type_hints.result_type(op))}")


@functools.cache
def _alternatives(kind: Type) -> str:
    return " or ".join(in_docs(member) for member in members(kind) if member != Basic.NONE)


def config_entries(config: Config) -> list[Entry]:
    return [
        _parameter_entry(option, type_hints.option_type(option)) for option in config.parameters
    ]


@functools.lru_cache(maxsize=4096)
def _described(doc: str, *facts: str) -> tuple[Block, ...]:
    """An argument's doc, and then the sentences that follow from its other fields."""
    found, added = blocks(doc), " ".join(" ".join(facts).split())
    if added and len(found) == 1 and found[0].kind == Kind.PARAGRAPH:
        return (Block(f"{found[0].text} {added}"),)
    return (*found, Block(added)) if added else tuple(found)


def _shape(shape: Formula | None, is_list: bool) -> str:
    if shape is None:
        return ""
    if words := shape.text.strip():
        return f"{'Each has shape' if is_list else 'Shape'} `{words}`."
    return "Each is a scalar." if is_list else "A scalar."


def _parameter_entry(parameter: Parameter, accepted: Type) -> Entry:
    is_seed = parameter.kind == ValueKind.SEED
    kind = "int | Generator" if is_seed else _alternatives(accepted) or "None"
    if parameter.shown_default is not None:
        kind += f", default {_shown(parameter.shown_default)}"
    elif not parameter.required:
        kind += ", optional"
    sentences = [_shape(parameter.shape, parameter.many), _DTYPES.get(parameter.dtypes, "")]
    if parameter.width:
        sentences.append(f"One value, or {parameter.width}.")
    if parameter.former_names:
        sentences.append(f"Formerly {', '.join(parameter.former_names)}.")
    if parameter.deprecated is not None:
        sentences.append(f"Deprecated. {parameter.deprecated}")
    name = f"*{parameter.name}" if parameter.is_variadic else parameter.name
    return Entry(name, kind, _described(parameter.doc, *sentences))


def _remark(parameter: Parameter) -> str:
    if parameter.choices and parameter.kind == ValueKind.INTEGER:
        codes = (f"{code} is {name}" for code, name in enumerate(parameter.choices) if name)
        return f" ({', '.join(codes)})"
    if parameter.implied:
        return " (derived)" if parameter.derived_by else " (fixed)"
    return ""


def _slots(op: Op) -> list[Block]:
    if op.is_extension or not op.is_catalogue_or_linked:
        return []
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
    by_kind: dict[SlotKind, list[str]] = {kind: [] for kind in ARGUMENT_LISTS}
    for slot, text in sorted(entries):
        by_kind[slot.kind].append(text)
    for kind, texts in by_kind.items():
        if texts:
            lines.append(
                f"{kind if kind == SlotKind.INPUTS else kind[0] + 'Args'}: {'; '.join(texts)}"
            )
    items = [Block(" ".join(line.split()), Kind.ITEM, "-") for line in lines]
    return [Block("ND4J slots:"), *items] if items else []


def _statements(formulas: Iterable[Formula]) -> list[str]:
    parts = (part for formula in formulas for part in _STATEMENT.findall(formula.text))
    return [" ".join(part.split()) for part in parts if part.strip()]


def _lets_used_by(op: Op, formulas: list[str]) -> list[str]:
    """The `let`s that these formulas use. Those that only a gradient uses are not shown."""
    needed, names = [], set(re.findall(r"\w+", " ".join(formulas)))
    if any(re.search(r"[(,] ?\*\*", formula) for formula in formulas):  # as in `f(x, **Config)`
        names.update(op.parameters_by_name)
    for let in reversed(_statements(op.lets)):
        if names.intersection(re.findall(r"\w+", let.partition("=")[0])):
            needed.append(let)
            names.update(re.findall(r"\w+", let))
    return needed[::-1]


def _formulas(op: Op) -> list[Block]:
    """The op's conditions, its definition, and the sizes that it names for its outputs."""
    sizes = list(op.contract.arithmetic) if op.contract else []
    conditions = _statements(op.requirements)
    values = [
        f"{output.name} = {' '.join(output.definition.text.split())}"
        for output in op.outputs
        if output.definition
    ]
    found = []
    if conditions:
        found.append(Block(f"Requires {' and '.join(f'`{one}`' for one in conditions)}."))
    if lines := [*_lets_used_by(op, conditions + values + sizes), *values]:
        found += Block("Definition:" if values else "Where:"), Block("\n".join(lines), Kind.CODE)
    return found + _named_formulas(op, " ".join([*conditions, *lines]))


def _named_formulas(op: Op, shown: str) -> list[Block]:
    """Explain each named formula that the shown text calls."""
    bodies = [op.definition]
    if op.contract:
        bodies += [op.contract.conditions, *op.contract.arithmetic.values()]
    docs = {one.call: one.doc for body in bodies if body for one in body.functions if one.doc}
    return [
        Block(f"`{call}`: {' '.join(doc.split())}")
        for call, doc in docs.items()
        if call.partition("(")[0] in re.findall(r"\w+", shown)
    ]


def _notes(op: Op) -> list[Block]:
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
    if op.configs:
        notes.append(f"Takes the options of {', '.join(f'`{name}`' for name in op.configs)}.")
    if op.no_gradient:
        notes.append(f"No gradient. {op.no_gradient}")
    is_catalogue_or_linked = op.is_catalogue_or_linked and not op.is_extension
    names = {
        "ND4J op": (op.name,) if is_catalogue_or_linked else (),
        "Schema name": () if is_catalogue_or_linked or op.name == op.function_name else (op.name,),
        "Aliases": op.aliases,
        "Formerly": tuple(former.name for former in op.former_names),
        "Java": op.java_names,
        "ONNX": op.onnx_names,
        "TensorFlow": op.tensorflow_names,
    }
    notes.append(
        " ".join(f"{label}: {', '.join(known)}." for label, known in names.items() if known)
    )
    return [Block(" ".join(note.split())) for note in notes if note]


@functools.lru_cache(maxsize=1024)
def _result_entry(output: Output, variable: Basic) -> Entry:
    kind = type_hints.output_type(output, variable)
    former = f"Formerly {', '.join(output.former_names)}." if output.former_names else ""
    described = _described(output.doc, _shape(output.shape, output.many), former)
    return Entry(output.name, " or ".join(map(in_docs, members(kind))), described)


def docs_of(op: Op, accepted: Sequence[Type] = ()) -> OpDocs:
    """A caller that already has the parameters' types passes them as `accepted`, to save time."""
    return OpDocs(
        blocks(op.doc) or [Block(f"The op {' '.join(op.name.split())}.")],
        list(map(_parameter_entry, op.parameters, accepted or type_hints.accepted_types(op))),
        [_result_entry(output, type_hints.type_variable(op)) for output in op.outputs],
        [*_formulas(op), *_notes(op), *_slots(op)],
        example_of(op),
    )
