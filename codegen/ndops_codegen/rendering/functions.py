"""The expressions in a namespace function. templates/function.py.jinja holds its shape."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..model import Dtypes, Op, Parameter, ValueKind
from .layout import WIDTH, Code, Declaration, Group, call, flat, literal, mapping, prefixed
from .type_tree import OneOf, Type, in_code, members


def declarations(
    op: Op, accepted: Sequence[Type], declare: Callable[[str, Type, Parameter], Code]
) -> list[Code]:
    """The items of the op's signature, given how to write one parameter."""
    items: list[Code] = []
    is_starred = False
    for parameter, kind in zip(op.parameters, accepted, strict=True):
        if parameter.is_keyword_only and not is_starred:
            items.append("*")
        is_starred = is_starred or parameter.is_keyword_only or parameter.is_variadic
        name = f"*{parameter.name}" if parameter.is_variadic else parameter.name
        items.append(declare(name, kind, parameter))
    return items


def parameter_list(
    op: Op, accepted: Sequence[Type], shadowed: frozenset[str] = frozenset()
) -> list[Code]:
    """The op's parameters, as its function and its class declare them."""

    def declare(name: str, kind: Type, parameter: Parameter) -> Code:
        default = f" = {flat(literal(parameter.shown_default))}" if parameter.has_default else ""
        line = f"{name}: {in_code(kind, shadowed)}{default}"
        if len(line) < WIDTH - 8 or len(members(kind)) < 2 or not parameter.is_nullable:
            return line
        spelt = [
            Group("_typing.Literal[", list(map(literal, member.values)), "]")
            if isinstance(member, OneOf) and len(member.values) > 1
            else in_code(member, shadowed)
            for member in members(kind)
        ]
        return Declaration(name, spelt, default)

    return declarations(op, accepted, declare)


def evolution(op: Op) -> list[Code]:
    """The options of `_rt.evolved`, which keeps calls working after a rename or a deprecation."""
    former = {old: parameter.name for parameter in op.parameters for old in parameter.former_names}
    deprecated = {
        parameter.name: parameter.deprecated
        for parameter in op.parameters
        if parameter.deprecated is not None
    }
    options = []
    if op.deprecated is not None:
        options.append(prefixed("deprecated=", literal(op.deprecated)))
    if former:
        options.append(prefixed("former_names=", mapping(former)))
    if deprecated:
        options.append(prefixed("deprecated_parameters=", mapping(deprecated)))
    return options


def needs_exact_keywords(op: Op) -> bool:
    """Whether a linked op has two names for one option, or an optional input that may be taken
    for a later one that is left out."""
    if not op.link:
        return False
    meant = [parameter.means for parameter in op.parameters if parameter.means]
    if len(set(meant)) < len(meant):
        return True
    needed = [parameter for parameter in op.link.parameters if parameter.required]
    return any(
        parameter.input_index < (other.input_index or 0)
        for parameter in op.parameters
        if parameter.input_index is not None and parameter.means and not parameter.required
        for other in needed
    )


def promoted(op: Op) -> list[Parameter]:
    """The operands that are given one dtype before the kernel is called."""
    group = [parameter for parameter in op.parameters if parameter.operand and not parameter.many]
    return group if len(group) > 1 else []


def kernel_arguments(op: Op) -> list[Code]:
    """The function's arguments, by keyword, each converted to what the kernel receives."""
    ready = {parameter.name for parameter in promoted(op)}
    return [
        prefixed(
            f"{parameter.name}=",
            parameter.name if parameter.name in ready else _converted(parameter),
        )
        for parameter in op.parameters
    ]


def _converted(parameter: Parameter) -> Code:
    name = parameter.name
    if parameter.kind == ValueKind.SEED:
        return f"_rt.generator({name})"
    if parameter.is_tensors:
        flags = ["operand=True"] if parameter.operand else []
        code = call("_rt.tensors", name, literal(parameter.dtypes), *flags)
    elif parameter.kind == ValueKind.TENSOR and parameter.dtypes != Dtypes.ANY:
        code = call("_rt.tensor", name, literal(parameter.dtypes))
    elif parameter.choices:
        code = call("_rt.choice", name, *map(literal, filter(None, parameter.choices)))
    elif parameter.width:
        code = call("_rt.several", f"_rt.{parameter.kind}", name, str(parameter.width))
    elif parameter.many:
        code = call("_rt.several", f"_rt.{parameter.kind}", name)
    else:
        code = call(f"_rt.{parameter.kind}", name)
    return f"None if {name} is None else {flat(code)}" if parameter.is_nullable else code


def class_arguments(op: Op) -> list[str]:
    """The function's arguments, as its class takes them."""

    def passed(parameter: Parameter) -> str:
        if parameter.is_variadic:
            return f"*{parameter.name}"
        return f"{parameter.name}={parameter.name}" if parameter.is_keyword_only else parameter.name

    return [passed(parameter) for parameter in op.parameters]
