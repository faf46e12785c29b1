"""The pieces of a namespace function."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..model import Op, Parameter
from . import hints
from .layout import Code, Group, call, flat, literal, prefixed


def parameter_list(op: Op) -> list[str]:
    """The op's parameters, as its function and its class declare them."""
    items = []
    starred = False
    for parameter in op.parameters:
        if parameter.is_keyword_only and not starred:
            items.append("*")
        starred = starred or parameter.is_keyword_only or parameter.is_variadic
        kind = " | ".join(hints.accepted_types(parameter, op))
        has_default = not parameter.required and not parameter.is_variadic
        default = f" = {flat(literal(parameter.default))}" if has_default else ""
        items.append(f"{'*' * parameter.is_variadic}{parameter.name}: {kind}{default}")
    return items


def definition(op: Op, parameters: Sequence[str], shadowed: Collection[str]) -> Group:
    """The function's `def` line."""
    parts = (each.partition(":") for each in parameters)
    items = [name + colon + hints.unshadowed(rest, shadowed) for name, colon, rest in parts]
    result = hints.unshadowed(hints.result_type(op), shadowed)
    return Group(f"def {op.function_name}(", items, f") -> {result}:")


def decorator(op: Op) -> Code | None:
    """What keeps calls working after a rename or a deprecation."""

    def mapping(pairs: dict[str, str]) -> Group:
        return Group(
            "{",
            [f"{flat(literal(key))}: {flat(literal(value))}" for key, value in pairs.items()],
            "}",
        )

    former = {name: each.name for each in op.parameters for name in each.former_names}
    deprecated = {
        each.name: each.deprecated for each in op.parameters if each.deprecated is not None
    }
    options = []
    if op.deprecated is not None:
        options.append(prefixed("deprecated=", literal(op.deprecated)))
    if former:
        options.append(prefixed("former_names=", mapping(former)))
    if deprecated:
        options.append(prefixed("deprecated_parameters=", mapping(deprecated)))
    return call("@_rt.evolved", literal(op.function_name), *options) if options else None


def operands(op: Op) -> Code | None:
    """The statement that gives the op's operands one dtype."""
    group = [each for each in op.parameters if each.operand and not each.many]
    if len(group) < 2:
        return None
    names = [each.name for each in group]
    return call(f"{', '.join(names)} = _rt.operands", literal(group[0].dtypes), *names)


def _converted(parameter: Parameter, is_promoted: bool) -> Code:
    name = parameter.name
    if parameter.kind == "seed":
        return f"_rt.generator({name})"
    if parameter.operand and not parameter.many and is_promoted:
        return name
    code: Group
    if parameter.is_tensors:
        code = call(
            "_rt.tensors", name, literal(parameter.dtypes), *["operand=True"] * parameter.operand
        )
    elif parameter.kind == "tensor":
        code = call("_rt.tensor", name, *[literal(parameter.dtypes)] * (parameter.dtypes != "any"))
    elif parameter.choices:
        code = call("_rt.choice", name, *(literal(each) for each in parameter.choices if each))
    elif parameter.many or parameter.width:
        code = call(
            "_rt.several",
            f"_rt.{parameter.kind}",
            name,
            *[str(parameter.width)] * bool(parameter.width),
        )
    else:
        code = call(f"_rt.{parameter.kind}", name)
    if not parameter.required and parameter.default is None:
        return f"None if {name} is None else {flat(code)}"
    return code


def _result_type(op: Op) -> list[str]:
    return [f"result_type={op.result_name}"] * bool(op.result_name)


def direct_call(op: Op, module: str) -> Code:
    """The statement that calls the kernel, with no Op built and no slot packed."""
    is_promoted = operands(op) is not None
    arguments = [prefixed(f"{each.name}=", _converted(each, is_promoted)) for each in op.parameters]
    kernel = call(f"{module}.{op.function_name}", *arguments)
    if not op.outputs:
        return kernel
    if op.result_name:
        return call("return _rt.named_results", op.result_name, kernel)
    output = op.outputs[0]
    is_plain = not output.optional and not output.is_tensor_list
    return call(
        f"return _rt.{'results' if output.many else 'result' if is_plain else 'other_result'}",
        kernel,
    )


def _finish(op: Op, function: str, *arguments: Code) -> Code:
    """The call that gives the function's result, if it has one."""
    return call("return " * bool(op.outputs) + function, *arguments, *_result_type(op))


def recovery(op: Op) -> Code:
    names = [each.name for each in op.parameters]
    return _finish(op, "_rt.recover", "_error", f"_ops.{op.class_name}", *names)


def call_through_class(op: Op) -> Code:
    arguments = [
        f"{each.name}={each.name}" if each.is_keyword_only else "*" * each.is_variadic + each.name
        for each in op.parameters
    ]
    return _finish(op, "_rt.call", call(f"_ops.{op.class_name}", *arguments))
