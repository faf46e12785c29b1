"""The functions that a schema expects in its kernel modules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..model import FunctionPath, Op, Parameter, ShapeRule, ValueKind
from ..rendering import type_hints
from ..rendering.type_tree import in_kernel

KERNEL, SHAPE_RULE = "kernel", "shape rule"
SLOT_ROLES = ("decoder", "encoder")
_SPEC, _VARIABLE = "ndops.TensorSpec", "ndops.Variable"


class ExpectedFunction(NamedTuple):
    """A function that an op's kernel module must or may hold, such as its shape rule."""

    op: Op
    role: str
    name: str
    given: Mapping[str, str]
    """The type of each value that it can be given. A kernel gets all; others, those they name."""
    returns: str
    is_optional: bool = False
    alternative: str = ""
    """Another function that would do in its place."""

    @property
    def module(self) -> str:
        return self.op.kernel.module if self.role == KERNEL else self.op.kernel_module

    def paths(self, name: str) -> Iterator[FunctionPath]:
        """Where the runtime looks for it, or for its alternative, in order."""
        if self.module and name:
            yield FunctionPath(self.module, name)
        if self.role in SLOT_ROLES and (shared := self.op.shared_slots):
            suffix = name.removeprefix(self.op.function_name)
            yield FunctionPath(shared.module, shared.name + suffix)


def expected_functions(op: Op) -> Iterator[ExpectedFunction]:
    name = op.function_name
    received = {parameter.name: _received(parameter) for parameter in op.parameters}
    result = in_kernel(type_hints.kernel_result_type(op))
    is_optional = op.is_defined and not op.named_kernel
    yield ExpectedFunction(op, KERNEL, op.kernel.name, received, result, is_optional)
    if op.definition_function:
        scope = _with_tensors_as("Any", op)
        yield ExpectedFunction(op, "definition function", op.definition_function, scope, "Any")

    specs = _with_tensors_as(_SPEC, op)
    is_named = bool(op.shape_rule) and op.shape_rule not in tuple(ShapeRule)
    if is_named or op.shape_rule in ("", ShapeRule.DEFINITION, ShapeRule.SHAPES):
        is_single = len(op.outputs) == 1 and not op.outputs[0].many
        returns = _SPEC if is_single else f"list[{_SPEC}]"
        rule = op.shape_rule if is_named else f"{name}_specs"
        yield ExpectedFunction(op, SHAPE_RULE, rule, specs, returns, is_optional=not is_named)
    if op.gradient_function:
        returns = f"dict[str, {_VARIABLE}]"
        yield ExpectedFunction(
            op, "gradient function", op.gradient_function, _gradient_scope(op), returns
        )
    for implied in op.implied:
        if implied.derived_by:
            yield ExpectedFunction(
                op, "derivedBy function", implied.derived_by, specs, _received(implied)
            )
    if op.custom_slots:
        decode, encode = f"{name}_decode", f"{name}_encode"
        values = {argument.name: "object" for argument in (*op.parameters, *op.implied)}
        yield ExpectedFunction(
            op, "decoder", decode, {"slots": "Slots"}, "dict[str, object]", False, encode
        )
        yield ExpectedFunction(op, "encoder", encode, values, "Slots", False, decode)
    stored = {**received, "result": "np.ndarray", "output": "np.ndarray"}
    yield ExpectedFunction(
        op, "function for given outputs", f"{name}_into", stored, "np.ndarray", True
    )


def _received(parameter: Parameter) -> str:
    return in_kernel(type_hints.received_type(parameter))


def _with_tensors_as(tensor: str, op: Op) -> dict[str, str]:
    def spelt(parameter: Parameter) -> str:
        if parameter.kind == ValueKind.TENSOR:
            return _received(parameter).replace("np.ndarray", tensor)
        if parameter.input_index is None:
            return _received(parameter)
        return f"{_received(parameter)} | {tensor}"

    return {parameter.name: spelt(parameter) for parameter in op.parameters}


def _gradient_scope(op: Op) -> dict[str, str]:
    scope: dict[str, str] = {}
    for output in op.outputs:
        kind = f"list[{_VARIABLE}]" if output.many else _VARIABLE
        scope.setdefault("grad", kind)
        scope[f"grad_{output.name}"] = scope[output.name] = kind
    return scope | _with_tensors_as(_VARIABLE, op)
