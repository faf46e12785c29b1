"""The expressions in an op's definition. templates/definition.py.jinja holds its shape."""

from __future__ import annotations

from typing import NamedTuple

from ..model import Op, Output, ValueKind
from .formulas import python_by_ops
from .layout import Code, Group, call, literal


class Step(NamedTuple):
    target: str
    value: Code
    condition: str
    """When the output is present, if not always."""


class Definition(NamedTuple):
    name: str
    parameters: list[str]
    arguments: Code
    """The parameters as a dict."""
    steps: list[Step]


def definition_name(op: Op) -> str:
    return f"_define_{op.class_name}"


def definition_of(op: Op) -> Definition:
    names = [parameter.name for parameter in op.parameters if not parameter.is_variadic]
    tensors = {parameter.name for parameter in op.parameters if parameter.is_tensor}
    tensors |= {output.name for output in op.outputs}.difference(names)
    steps = [
        Step(
            f"_{output.name}__" if output.name in names else output.name,
            python_by_ops(output.definition.tree, tensors),
            _condition(output, op),
        )
        for output in op.outputs
        if output.definition
    ]
    return Definition(
        definition_name(op),
        [f"{name}: _typing.Any" for name in names],
        Group("{", [f'"{name}": {name}' for name in names], "}"),
        steps,
    )


def _condition(output: Output, op: Op) -> str:
    tests = [
        parameter.name if parameter.kind == ValueKind.BOOLEAN else f"{parameter.name} is not None"
        for parameter in op.parameters
        if parameter.name in (output.like, output.present_if)
        and (parameter.is_nullable or parameter.kind == ValueKind.BOOLEAN)
    ]
    return " and ".join(tests)


def kernel_lookup(op: Op, kernels: str) -> Code | None:
    """For a defined op that may have a kernel too: what finds it, or else the definition."""
    if not (op.is_defined and kernels):
        return None
    return call("_builtins.getattr", kernels, literal(op.function_name), definition_name(op))
