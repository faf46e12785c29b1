"""Write each format's mappings as a module of converters."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from .. import naming
from ..rendering.environment import render
from ..rendering.formulas import formula_statement
from ..rendering.imports import lazy_imports, namespace_aliases
from ..rendering.layout import Code, Group, call, flat, literal, prefixed, tuple_of
from .checker import ATTRIBUTE_TYPES
from .exports import OPTION
from .model import Arity, Assignment, Attribute, Input, Mapping, Table, Target

_INPUT_TYPES = {
    Arity.ONE: "_rt.Variable",
    Arity.OPTIONAL: "_rt.Variable | None",
    Arity.MANY: "list[_rt.Variable]",
}

_RUNTIME_FOLDERS = {
    "java": "samediff.java",
    "onnx": "onnx.importing",
    "onnx_export": "onnx.exporting",
    "tensorflow": "tensorflow",
}
"""For each table, the package in the runtime's formats/ that holds its functions."""


class Converter(NamedTuple):
    mapping: Mapping
    name: str
    parameters: list[str]
    arguments: list[str]
    """What its function is called with."""
    entry: Code
    """What the runtime's table holds for it."""


class Formula(NamedTuple):
    name: str
    parameters: list[str]
    cases: Sequence[Mapping]


def render_mappings(by_format: dict[str, Table]) -> dict[str, str]:
    """The text of each module, by its path in the package."""
    return {
        f"_{name}.py": render(
            "converters.py",
            format=name,
            folder=_RUNTIME_FOLDERS[name.removeprefix("own_")],
            modules=sorted({module for mapping in table.blocks for module in mapping.modules}),
            imports=lazy_imports(
                namespace_aliases({one for mapping in table.blocks for one in mapping.namespaces})
            ),
            formulas=[_formula(*named) for named in table.formulas.items()],
            converters=_converters(table.mappings),
            targets=[_target(*named) for named in sorted(table.targets.items())],
            assigned=_assigned,
            formula=formula_statement,
            condition=_condition,
            present=_present,
            unparse=ast.unparse,
        )
        + "\n"
        for name, table in by_format.items()
    }


def _formula(name: str, cases: Sequence[Mapping]) -> Formula:
    parameters = [f"{one.name}: _typing.Any" for one in cases[0].inputs]
    for one in cases[0].attributes:
        default = "" if one.required else f" = {flat(literal(one.default))}"
        parameters.append(f"{one.name}: _typing.Any{default}")
    return Formula(f"_{name}_formula", parameters, cases)


def _condition(case: Mapping) -> str:
    """The `if` line under which a formula takes this case."""
    tests = [requirement.value for requirement in case.requirements]
    return f"if {ast.unparse(ast.BoolOp(ast.And(), tests) if tests[1:] else tests[0])}:"


def _converters(mappings: Sequence[Mapping]) -> list[Converter]:
    converters: list[Converter] = []
    for mapping in mappings:
        name = f"_from_{naming.function_name(mapping.names[0]).strip('_')}_{mapping.since}"
        while any(name == earlier.name for earlier in converters):
            name += "_"
        parameters = [
            *(f"{one.name}: {_INPUT_TYPES[one.arity]}" for one in mapping.inputs),
            *(f"{one.name}: {_type_of(one)}" for one in mapping.attributes),
        ]
        names = [one.name for one in mapping.inputs] + [one.name for one in mapping.attributes]
        arguments = [f"{name}={name}" for name in names]
        converters.append(Converter(mapping, name, parameters, arguments, _entry(mapping, name)))
    return converters


def _type_of(attribute: Attribute) -> str:
    if attribute.kind in ("any", OPTION):
        return ATTRIBUTE_TYPES["any"]
    is_nullable = not attribute.required and attribute.default is None
    kind = ATTRIBUTE_TYPES[attribute.kind]
    if attribute.kind == "str" and attribute.choices:
        kind = f"_typing.Literal[{', '.join(flat(literal(one)) for one in attribute.choices)}]"
    return f"{kind} | None" if is_nullable else kind


def _present(condition: ast.expr) -> list[str]:
    """The names that cannot be None where the condition holds, for type checkers."""
    match condition:
        case ast.BoolOp(ast.And(), parts):
            return [name for part in parts for name in _present(part)]
        case ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)]):
            return [name]
    return []


def _entry(mapping: Mapping, converter: str) -> Code:
    fields: dict[str, object] = {
        "since": mapping.since,
        "until": mapping.until,
        "inputs": _marked(mapping.inputs),
        "outputs": mapping.output_names,
        "ignored": mapping.ignored,
        "is_recorded": mapping.is_recorded,
    }
    given = [prefixed(f"{field}=", literal(value)) for field, value in fields.items() if value]
    if mapping.attributes:
        given.append(prefixed("attributes=", tuple_of(list(map(_declared, mapping.attributes)))))
    return call("_Mapping", literal(mapping.names), converter, *given)


def _marked(inputs: Sequence[Input]) -> tuple[str, ...]:
    marks = {Arity.ONE: "{}", Arity.OPTIONAL: "{}?", Arity.MANY: "*{}"}
    return tuple(marks[one.arity].format(one.name) for one in inputs)


def _target(name: str, target: Target) -> Code:
    fields = name, _marked(target.inputs), target.outputs, target.dtypes, target.wraps
    return call("_Target", *map(literal, fields))


def _declared(attribute: Attribute) -> Group:
    fields = [literal(attribute.name), literal(attribute.kind)]
    if not attribute.required:
        fields.append(literal(attribute.default))
    if attribute.choices:
        fields.append(prefixed("choices=", literal(attribute.choices)))
    return call("_Attribute", *fields)


def _assigned(assignment: Assignment) -> str:
    assert assignment.value is not None
    targets = ", ".join(assignment.targets)
    if len(assignment.targets) == 1:
        targets = targets.lstrip("*")
    return f"{targets} = {ast.unparse(assignment.value)}"
