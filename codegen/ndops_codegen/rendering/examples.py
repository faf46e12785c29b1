"""An op's example, with the imports that it needs. A linked op adapts the catalogue's example."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

from ..model import Op, Parameter

_NAMESPACES = "base|math|nn|cnn|rnn|loss|linalg|image|random|bitwise|updaters|lists|grad|legacy|ops"
_IN_NAMESPACE = re.compile(rf"\b(?<!\.)({_NAMESPACES})\.(?=\w+\()")
_CALL = re.compile(r"(?<![\w.])(\w++\.\w++)\(")
_OWNER = re.compile(r"(?<![\w.])([a-z]\w*+)\.")
_PUNCTUATION = re.compile(r"""'[^']*'|"[^"]*"|[][(){},]""")
_DEPTHS = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_KEYWORD = re.compile(r"(\w+)=(?!=)|\*\*")
_PROMPTS = (">>> ", "... ")


def example_of(op: Op) -> list[str]:
    lines = [line.rstrip() for line in op.example] or _adapted_example(op)
    code = "\n".join(line for line in lines if line.startswith((">>>", "...")))
    used = set(_OWNER.findall(code))
    imports = [">>> import numpy as np"] if "np" in used and "import numpy" not in code else []
    if "ndops" in used and (op.is_in_catalogue or not op.example):
        imports.append(">>> import ndops")
    if op.is_in_catalogue and (namespaces := sorted(used.intersection(_NAMESPACES.split("|")))):
        imports.append(f">>> from ndops import {', '.join(namespaces)}")
    return imports + lines


def _adapted_example(op: Op) -> list[str]:
    """The catalogue's example, rewritten to call the linked function. Empty if results differ."""
    if not op.link or op.kernel_module or op.is_defined:
        return []
    if op.result_name != op.link.result_name or any(
        parameter.default is not None
        and parameter.means
        and op.link.parameter(parameter.means).default not in (None, parameter.default)
        for parameter in op.parameters
    ):
        return []
    statements: list[list[str]] = []
    for line in op.link.example:
        if line.startswith(_PROMPTS[1]):
            statements[-1].append(line)
        else:
            statements.append([line])
    lines = []
    for statement in statements:
        if not statement[0].startswith(_PROMPTS[0]):
            lines.append(statement[0].rstrip())
            continue
        code = _with_own_calls("\n".join(line[4:] for line in statement), op, op.link)
        if code is None:
            return []
        first, *rest = _IN_NAMESPACE.sub(r"ndops.\1.", code).split("\n")
        lines += [_PROMPTS[0] + first, *(_PROMPTS[1] + line for line in rest)]
    return lines


def _with_own_calls(code: str, op: Op, target: Op) -> str | None:
    found = next((call for call in _CALL.finditer(code) if call[1] == target.path), None)
    if not found:
        return code
    written, end = _arguments_from(code, found.end())
    names = [parameter.name for parameter in target.parameters]
    leading, given = [], []
    for argument in written:
        if keyword := _KEYWORD.match(argument):
            given.append((keyword[1] or "", _on_one_line(argument[keyword.end() :])))
        else:
            leading.append(_on_one_line(argument))
    if any(value.startswith("*") for value in leading):
        # We cannot tell how many arguments `*xs` holds, so they must stay positional.
        needed = [parameter.name for parameter in target.parameters if parameter.required]
        if needed != [parameter.means for parameter in op.parameters if parameter.required]:
            return None
    else:
        leading, given = [], [*zip(names, leading, strict=False), *given]
    arguments = _own_arguments(op, given)
    rest = _with_own_calls(code[end:], op, target)
    if arguments is None or rest is None:
        return None
    return f"{code[: found.start()]}{op.function_name}({', '.join([*leading, *arguments])}){rest}"


def _arguments_from(code: str, start: int) -> tuple[list[str], int]:
    """The arguments of the call whose bracket opens just before `start`, and where it ends."""
    arguments, depth = [], 0
    for mark in _PUNCTUATION.finditer(code, start):
        depth += _DEPTHS.get(mark[0], 0)
        if depth < 0 or (depth == 0 and mark[0] == ","):
            arguments.append(code[start : mark.start()].strip())
            start = mark.end()
        if depth < 0:
            break
    return list(filter(None, arguments)), start


def _on_one_line(source: str) -> str:
    return ast.unparse(ast.parse(f"[{source}]"))[1:-1] if "\n" in source else source


def _own_arguments(op: Op, given: Sequence[tuple[str, str]]) -> list[str] | None:
    """Translate arguments from the catalogue's names to the linked op's. None if one has none."""
    takers: dict[str, Parameter] = {}
    for parameter in reversed(op.parameters):
        if parameter.gives_whole_value and (parameter.means not in takers or parameter.is_tensor):
            takers[parameter.means] = parameter
    takers |= {
        parameter.name: parameter
        for parameter in op.parameters
        if parameter.name == parameter.means
    }
    if not all(name in takers for name, _ in given):
        return None
    values = {takers[name].name: value for name, value in given}
    positional = []
    for parameter in op.parameters:
        if not parameter.required or parameter.name not in values:
            break
        positional.append(values.pop(parameter.name))
    return [*positional, *(f"{name}={value}" for name, value in values.items())]
