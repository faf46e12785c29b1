"""Turn the macros and reads of a source tree into a schema."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf import text_format

from ..checking.arguments import MAX_INDEX
from ..model import ARGUMENT_LISTS, Slot, SlotKind
from ..problems import Place
from ..reading.proto import op_list_class
from .macros import Macro, macros_in
from .slot_reads import Function, Read
from .syntax import DataType

_SUFFIXES = (".cpp", ".cc", ".cxx", ".cu", ".hpp", ".h")
_ARG_TYPES = dict(
    zip(
        (*ARGUMENT_LISTS, "outputs"),
        ["INPUT_TENSOR", "INT64", "DOUBLE", "BOOL", "DATA_TYPE", "STRING", "OUTPUT_TENSOR"],
        strict=True,
    )
)
# Where each macro's arguments, after the name, give the least number of each kind of slot.
_COUNTS_AT = {"inputs": 1, "outputs": 2, "t_args": 4, "i_args": 5}
_LAYOUTS = {
    "LIST_OP_IMPL": {"inputs": 1, "outputs": 2, "t_args": 3, "i_args": 4},
    "BOOLEAN_OP_IMPL": {"inputs": 1},
    "BROADCASTABLE_OP_IMPL": {"t_args": 1, "i_args": 2},
    "BROADCASTABLE_BOOL_OP_IMPL": {"t_args": 1, "i_args": 2},
}


class Scan(NamedTuple):
    text: str
    op_count: int
    warnings: list[str]


def source_files(root: Path) -> list[Path]:
    files = root.rglob("*") if root.is_dir() else [root]
    return sorted(
        (path for path in files if path.suffix in _SUFFIXES and path.is_file()), key=Path.as_posix
    )


class _Scanner:
    def __init__(self, plain: bool) -> None:
        self._plain = plain
        self.warnings: list[tuple[Place, str]] = []
        self._ops: dict[str, tuple[Path, Macro]] = {}
        self._shape_functions: dict[str, tuple[Path, Macro]] = {}
        self._synonyms: dict[str, str] = {}
        self.schema: Any = op_list_class()()

    def _warn(self, file: Path, line: int, message: str) -> None:
        self.warnings.append((Place(str(file), line, 1), message))

    def read(self, file: Path) -> None:
        data = file.read_bytes()
        if not re.search(rb"OP_IMPL|DECLARE_S", data):
            return
        types = self.schema.DESCRIPTOR.fields_by_name["opList"].message_type.enum_values_by_name
        for macro in macros_in(data):
            name = macro.arguments[0]
            if macro.name == "DECLARE_TYPES":
                continue
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                self._warn(file, macro.line, f"{macro.name} does not start with an op's name")
            elif macro.name == "DECLARE_SYN":
                self._synonyms.setdefault(name, macro.arguments[-1])
            elif macro.name == "DECLARE_SHAPE_FN":
                self._shape_functions.setdefault(name, (file, macro))
            elif macro.name not in types:
                self._warn(file, macro.line, f"{name}: {macro.name} is no known kind of op")
            elif name in self._ops:
                self._warn(file, macro.line, f"{name} is already defined in {self._ops[name][0]}")
            else:
                self._ops[name] = file, macro

    def declare_all(self) -> None:
        for name, (file, macro) in sorted(self._ops.items()):
            op = self.schema.opList.add(name=name, opDeclarationType=macro.name)
            if not self._plain:
                op.alias.extend(
                    sorted(
                        alias
                        for alias, own in self._synonyms.items()
                        if own == name and alias not in self._ops
                    )
                )
            reads = list(self._reads(name))
            for kind in _ARG_TYPES:
                self._declare(
                    op, kind, [access for access in reads if access.kind == kind], file, macro
                )

    def _reads(self, name: str) -> Iterator[Read]:
        for is_shape_function, (file, macro) in enumerate(
            filter(None, [self._ops[name], self._shape_functions.get(name)])
        ):
            if macro.body is None:
                if macro.name != "LOGIC_OP_IMPL":  # which has none
                    self._warn(file, macro.line, f"{name}: cannot parse the body of {macro.name}")
                continue
            for read in Function(macro.body).reads():
                if read.at is not None and read.at > MAX_INDEX:
                    read = read._replace(at=None)
                if read.at is None:
                    self._warn(
                        file,
                        read.line,
                        f"{name}: cannot tell which slot {' '.join(read.code.split())} is",
                    )
                yield read._replace(distance=read.distance + is_shape_function)

    def _declare(self, op: Any, kind: str, reads: Sequence[Read], file: Path, macro: Macro) -> None:
        least = _least(macro, kind)
        by_slot = _by_slot(reads, least, is_single_list=kind == "outputs")
        names = _names(by_slot)
        for at, own in by_slot.items():
            argument = op.argDescriptor.add(
                name=names.get(at) or _plain_name(kind, at, names), argType=_ARG_TYPES[kind]
            )
            if at:
                argument.argIndex = at
            if at not in names and own and kind != "outputs":
                slot = Slot(SlotKind(kind), at)
                self._warn(
                    file,
                    own[0].line,
                    f"{op.name}: {slot} is given no name, so it is {argument.name}",
                )
            if any(access.is_tail for access in own):
                argument.isArray = True
            is_further_list = argument.isArray and kind in ARGUMENT_LISTS[1:]
            if at >= least and (
                is_further_list
                or all(access.is_conditional for access in own)
                or (least and kind != "outputs")
            ):
                argument.argOptional = True
                defaults = [access.default for access in own if access.default is not None]
                if defaults and not argument.isArray:
                    _set_default(argument, kind, defaults[0])
            if not self._plain and any(
                access.is_negated and access.name == argument.name for access in own
            ):
                argument.doc = f"The C++ negates this slot: 0 makes {argument.name} true."


def _least(macro: Macro, kind: str) -> int:
    """How many slots of a kind the macro says that the op has at least."""
    at = _LAYOUTS.get(macro.name, _COUNTS_AT).get(kind, len(macro.arguments))
    if at < len(macro.arguments) and macro.arguments[at].isdigit():
        return min(int(macro.arguments[at]), MAX_INDEX)
    return (
        {"inputs": 2, "outputs": 1}.get(kind, 0)
        if "BROADCASTABLE" in macro.name
        else int(kind == "outputs" and "BOOLEAN" in macro.name)
    )


def _by_slot(reads: Sequence[Read], least: int, is_single_list: bool) -> dict[int, list[Read]]:
    fixed = [access for access in reads if access.at is not None and not access.is_tail]
    tails = [access for access in reads if access.is_tail]
    if tails and is_single_list:  # a list of outputs must be the only output
        return {0: tails}
    by_slot: dict[int, list[Read]] = {} if tails else {at: [] for at in range(least)}
    for access in fixed:
        by_slot.setdefault(access.at or 0, []).append(access)
    if tails:
        # A read at a fixed index within a list's range is taken for a member of that list, unless
        # the C++ gives several such reads names of their own.
        start = min(access.at or 0 for access in tails)
        named = [
            at
            for at, own in by_slot.items()
            if at >= start and any(access.name and not access.distance for access in own)
        ]
        start = max(named) + 1 if len(named) > 1 else start
        by_slot = {at: by_slot.get(at, []) for at in range(start)} | {
            start: tails + by_slot.get(start, [])
        }
    return dict(sorted(by_slot.items()))


def _names(by_slot: dict[int, list[Read]]) -> dict[int, str]:
    """Name the slots after their variables. A variable that two slots share names only one."""
    wishes = {
        at: list(
            dict.fromkeys(
                access.name
                for access in sorted(own, key=lambda read: (not read.is_tail, read.distance))
                if access.name
            )
        )
        for at, own in by_slot.items()
    }
    names: dict[int, str] = {}
    for at in sorted(wishes, key=lambda at: (len(wishes[at]), -at)):
        free = [name for name in wishes[at] if name not in names.values()]
        if free:
            names[at] = free[0]
    return names


def _plain_name(kind: str, at: int, taken: dict[int, str]) -> str:
    stem = kind.removesuffix("s")
    return (
        stem
        if not at and kind in ("inputs", "outputs") and stem not in taken.values()
        else f"{stem}_{at}"
    )


def _set_default(argument: Any, kind: str, value: bool | int | float | str) -> None:
    if isinstance(value, DataType):
        if kind == "d_args":
            argument.dataTypeValue = str(value)
    elif isinstance(value, str):
        if kind == "s_args":
            argument.stringValue = value
    elif kind == "i_args" and abs(value) < 2**63:
        argument.int64Value = int(value)
    elif kind == "t_args":
        argument.doubleValue = float(value)
    elif kind == "b_args":
        argument.boolValue = bool(value)


def scan(root: Path, plain: bool) -> Scan:
    scanner = _Scanner(plain)
    for file in source_files(root):
        scanner.read(file)
    scanner.declare_all()
    warnings = [f"{place}: warning: {message}" for place, message in sorted(set(scanner.warnings))]
    return Scan(text_format.MessageToString(scanner.schema), len(scanner.schema.opList), warnings)
