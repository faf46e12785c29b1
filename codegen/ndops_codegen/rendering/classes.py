"""The pieces of an op class."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from ..checking.gradients import module_alias
from ..model import Op, Output, Parameter, Slot
from . import hints
from .layout import Code, Group, call, literal, prefixed, tuple_of

_BLACK_RESPELLS = re.compile(r"\*\*|['\"]|e\+")


def _keywords(**fields: object) -> list[Code]:
    return [prefixed(f"{name}=", literal(value)) for name, value in fields.items() if value]


@functools.cache
def _slots(slots: tuple[Slot, ...]) -> Code:
    return literal(slots)


def _parameter(parameter: Parameter) -> Code:
    return call(
        "_rt.Parameter",
        literal(parameter.name),
        literal(parameter.kind),
        _slots(parameter.slots),
        *[prefixed("default=", literal(parameter.default))] * (not parameter.required),
        *_keywords(
            many=parameter.many,
            width=parameter.width,
            choices=parameter.choices,
            dtypes=parameter.dtypes != "any" and parameter.dtypes,
            operand=parameter.operand,
            flag=parameter.flag,
            derived_by=parameter.derived_by,
            former_names=parameter.former_names,
        ),
    )


def _output(output: Output) -> Code:
    return call(
        "_rt.Output",
        literal(output.name),
        *_keywords(
            many=output.many,
            is_tensor_list=output.is_tensor_list,
            like=output.like,
            dtype=output.dtype,
            present_if=output.present_if,
        ),
    )


def header(op: Op) -> Code:
    """The `class` line. Any op but the catalogue's has an id, which its schema decides."""
    custom_id = (
        [] if op.is_stock else [prefixed("custom_id=", literal(f"{op.namespace}.{op.name}"))]
    )
    return Group(
        f"class {op.class_name}(", ["_rt.LinkedOp" if op.link else "_rt.Op", *custom_id], "):"
    )


def descriptor(op: Op, module: str) -> Code:
    groups = {
        "parameters": [_parameter(each) for each in op.parameters],
        "outputs": [_output(each) for each in op.outputs],
        "implied": [_parameter(each) for each in op.implied],
    }
    return call(
        "descriptor = _rt.Descriptor",
        literal(op.name),
        literal(op.namespace),
        literal(op.function_name),
        *(prefixed(f"{name}=", tuple_of(items)) for name, items in groups.items() if items),
        *[f"kernels={module}"] * bool(module),
        *_keywords(
            shape_rule=op.shape_rule,
            custom_slots=op.custom_slots,
            no_gradient=op.no_gradient,
            legacy=op.legacy,
            links_to=op.link and op.link.name,
            onnx_names=op.onnx_names,
            tensorflow_names=op.tensorflow_names,
        ),
    )


def bind(op: Op) -> Code:
    return call("_rt.bind", "self", *(each.name for each in op.parameters))


def compute_definition(op: Op) -> Code:
    parameters = [f"{each.name}: {hints.received_type(each)}" for each in op.parameters]
    return Group("def compute(", ["self", *parameters], f") -> {hints.kernel_result_type(op)}:")


def compute_call(op: Op, module: str) -> Code:
    arguments = [f"{each.name}={each.name}" for each in op.parameters]
    return call(f"{'return ' * bool(op.outputs)}{module}.{op.function_name}", *arguments)


class Derivative(NamedTuple):
    """The body of `do_diff`."""

    imports: list[str]
    statements: list[Code]
    needs_black: bool = False


def derivative(op: Op, module: str) -> Derivative | None:
    if op.gradient_op.startswith("_package."):
        backward = op.gradient_op.replace("_package.", "_package_", 1)
        return Derivative(
            ["ops as _package_ops"], [call("return _rt.diff_by_op", "self", backward, "grads")]
        )
    if op.gradient_op:
        return Derivative([], [call("return _rt.diff_by_op", "self", op.gradient_op, "grads")])
    if op.gradient_function:
        function = f"{module}.{op.gradient_function}"
        return Derivative([], [call("return _rt.diff_by_function", "self", function, "grads")])
    formulas = {each.name: each.gradient for each in op.parameters if each.gradient}
    if not formulas:
        return None
    values = sorted({name for formula in formulas.values() for name in formula.values})
    namespaces = sorted({name for formula in formulas.values() for name in formula.namespaces})
    statements: list[Code] = []
    if values:
        targets = ", ".join(values) if len(values) > 1 else f"({values[0]},)"
        statements.append(call(f"{targets} = _rt.read", "self", "grads", *map(literal, values)))
    lambdas = [f"{name}=lambda: {formula.code}" for name, formula in formulas.items()]
    return Derivative(
        [f"{name} as {module_alias(name)}" for name in namespaces],
        [*statements, call("return _rt.formulas", "self", *lambdas)],
        any(_BLACK_RESPELLS.search(formula.code) for formula in formulas.values()),
    )
