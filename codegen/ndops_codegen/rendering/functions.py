"""The expressions that templates/function.py.jinja puts into an op's function."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

from ..model import Contract, Dtypes, Op, Parameter, ValueKind
from .formulas import checked_facts, name_of
from .layout import WIDTH, Code, Declaration, Group, call, flat, literal, mapping, prefixed
from .type_tree import Basic, OneOf, Type, in_code, members, unshadowed

MOST_TESTS = 3
"""With more inputs than this, one call of `any_variable` reads better than a test for each."""
IS_TRACING = "_rt.is_tracing()"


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


def named_defaults(parameter: Parameter) -> set[str]:
    """The names of the numbers in its default that Python has no literal for."""
    default = parameter.shown_default
    if not isinstance(default, (float, tuple)):
        return set()
    values = default if isinstance(default, tuple) else (default,)
    odd = [one for one in values if isinstance(one, float) and not math.isfinite(one)]
    return {"NAN" if math.isnan(one) else "INF" for one in odd}


def _default(parameter: Parameter, shadowed: frozenset[str]) -> str:
    if parameter.shown_default is None:
        return "None"
    text = flat(literal(parameter.shown_default))
    for name in named_defaults(parameter) if "_rt." in text else ():
        text = text.replace(f"_rt.{name}", unshadowed(name, shadowed))
    return text


def parameter_list(
    op: Op, accepted: Sequence[Type], shadowed: frozenset[str] = frozenset()
) -> list[Code]:
    """The op's parameters, as its function and its class declare them."""

    def declare(name: str, kind: Type, parameter: Parameter) -> Code:
        default = f" = {_default(parameter, shadowed)}" if parameter.has_default else ""
        line = f"{name}: {in_code(kind, shadowed)}{default}"
        if len(line) < WIDTH - 8 or len(members(kind)) < 2 or not parameter.is_nullable:
            return line
        spelt = [
            Group(f"{in_code(Basic.LITERAL, shadowed)}[", list(map(literal, member.values)), "]")
            if isinstance(member, OneOf) and len(member.values) > 1
            else in_code(member, shadowed)
            for member in members(kind)
        ]
        return Declaration(name, spelt, default)

    return declarations(op, accepted, declare)


def deprecation_options(op: Op) -> list[Code]:
    """The options of `_rt.with_deprecations`, which keeps old calls working."""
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
    """Whether a linked op must know which keywords a call gave, and not only their values.

    It must if one option has two names, such as `dimension` and `axis`, or if an optional input
    could be mistaken for a later one that the call left out.
    """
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


def graph_test(op: Op) -> str:
    """The `if` line under which the function adds a graph node, or "" if it never does."""
    inputs = [parameter for parameter in op.parameters if parameter.input_index is not None]
    tests = [f"_rt.is_variable({parameter.name})" for parameter in inputs]
    takes_tensors = any(not parameter.kind.is_option for parameter in inputs)
    # With no tensor, the Variables may be in a list of sizes, as in `fill([n, 2], 0)`.
    has_lists = any(one.is_tensors or (one.many and not takes_tensors) for one in inputs)
    if len(inputs) > MOST_TESTS or has_lists:
        tests = [f"_rt.any_variable({', '.join(parameter.name for parameter in inputs)})"]
    # While a function is traced, ops such as `random.normal` and `range` add a node even if they
    # are given no Variable. Otherwise their result would be frozen into the graph as a constant.
    if op.outputs and (op.is_random or not takes_tensors):
        tests.append(IS_TRACING)
    return f"if {' or '.join(tests)}:" if tests else ""


def calls_kernel(op: Op) -> bool:
    """Whether the op is sure to be computed by a function of its kernel module."""
    is_known = op.named_kernel is not None or (op.is_in_catalogue and op.may_have_kernel)
    return is_known or not op.is_defined


def _is_direct(op: Op) -> bool:
    """Whether the function itself converts its tensors, checks them and calls the kernel."""
    return op.is_in_catalogue and calls_kernel(op)


def _contract_to_check(op: Op) -> Contract | None:
    """The contract that the function checks itself.

    One that only gives the outputs plain sizes is left out, since NumPy refuses a negative one.
    """
    contract = op.contract
    if contract is None or not _is_direct(op):
        return None
    has_checks = contract.inputs or contract.conditions or contract.arithmetic
    return contract if has_checks or contract.forward_class else None


def _shared_operands(op: Op) -> list[Parameter]:
    """The operands that are given one dtype before the kernel is called."""
    group = [parameter for parameter in op.parameters if parameter.operand and not parameter.many]
    return group if len(group) > 1 and op.is_in_catalogue else []


def _converted_names(op: Op) -> dict[str, str]:
    """The arguments that are converted before the call, and the names that they then have."""
    contract = _contract_to_check(op)
    ready = {name: f"{name}_" for name in (contract.reads if contract else ())}
    return ready | {parameter.name: parameter.name for parameter in _shared_operands(op)}


def preparation(op: Op) -> list[Code]:
    """The statements that convert and check arguments before the result is computed."""
    steps: list[Code] = []
    if promoted := _shared_operands(op):
        names = [parameter.name for parameter in promoted]
        positions = [at for at, parameter in enumerate(promoted) if not parameter.required]
        optional = [f"optional={tuple(positions)}"] if positions else []
        convert = "_rt.operand_pair" if len(names) == 2 and not optional else "_rt.operands"
        assigned = f"{', '.join(names)} = {convert}"
        steps.append(call(assigned, literal(promoted[0].dtypes), *names, *optional))
    ready = _converted_names(op)
    steps += [
        prefixed(f"{local} = ", _converted(op.parameter(name)))
        for name, local in ready.items()
        if local != name
    ]
    if contract := _contract_to_check(op):
        facts = [_fact(fact, op, ready) for fact in checked_facts(op, contract)]
        steps.append(call(f"{name_of(op, 'contract')}.check", *facts))
    return steps


def _fact(fact: str, op: Op, ready: Mapping[str, str]) -> str:
    name, _, dtype = fact.partition(".")
    parameter, attribute = op.parameter(name), dtype or "shape"
    if not parameter.is_tensor:
        return ready[name]
    is_plain = parameter.required and not parameter.many
    return (
        f"{ready[name]}.{attribute}" if is_plain else f'_rt.fact_of({ready[name]}, "{attribute}")'
    )


def keyword_of(op: Op, parameter: Parameter) -> str:
    """What stands before an argument in a direct call of the op's kernel."""
    return "" if op.has_positional_kernel else f"{parameter.name}="


def computation(op: Op, kernel: str) -> Code:
    """The statement that computes the result."""
    ready, cls = _converted_names(op), f"_ops.{op.class_name}"
    if (
        not op.is_in_catalogue
    ):  # the runtime converts a user's tensors, since some may be weak inputs
        ready = {one.name: one.name for one in op.parameters if one.kind == ValueKind.TENSOR}
    arguments = [
        prefixed(
            keyword_of(op, one) if _is_direct(op) else f"{one.name}=",
            ready.get(one.name) or _converted(one),
        )
        for one in op.parameters
    ]
    if _is_direct(op):
        code = call(kernel, *arguments)
    elif calls_kernel(op):
        if op.has_positional_kernel:  # `run_kernel` passes keywords
            names = ", ".join(op.parameters_by_name)
            kernel = f"{f'lambda {names}'.strip()}: {kernel}({names})"
        code = call("_rt.run_kernel", cls, kernel, *arguments)
    elif op.may_have_kernel and op.kernel_module:
        code = call("_rt.run_kernel", cls, f"_rt.kernel_of({cls})", *arguments)
    else:
        code = call("_rt.run_definition", cls, *arguments)
    if op.result_name:
        return call("return _rt.named_results", op.result_name, code)
    if not op.outputs:
        return code
    (output,) = op.outputs
    is_array = not (output.optional or output.is_tensor_list)
    wrapper = "results" if output.many else "result" if is_array else "other_result"
    return call(f"return _rt.{wrapper}", code)


def _converted(parameter: Parameter) -> Code:
    """The expression that converts an argument for the kernel, such as `_rt.integer(axis)`."""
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
    elif parameter.width or parameter.many:
        given = [name, str(parameter.width)] if parameter.width else [name]
        if parameter.kind == ValueKind.INTEGER:
            code = call("_rt.integers", *given)
        else:
            code = call("_rt.several", f"_rt.{parameter.kind}", *given)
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
