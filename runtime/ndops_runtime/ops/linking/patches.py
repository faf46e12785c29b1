"""Call the kernel or the shape rule that a user's patch to the schema gave a linked op."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import BAD_CALL, MissingKernelError
from ...formulas.definitions import specs_by_rule
from ...ir.variable import Variable
from ...signature import binding
from ...signature.descriptor import Parameter
from ...signature.kernel_functions import LazyFunction, NotWritten, call_by_name, parameter_names
from ...values.specs import TensorSpec
from ...values.types import DType, TensorList
from ..catalogue import catalogue
from ..op import Arguments, Op, arguments_of, error_naming_call, underlying_op
from .argument_names import given_arguments, synonym_pairs


def as_received(op: Op) -> Arguments:
    """What a patch's kernel or shape rule is given: the function's parameters, with tensors as
    arrays in the dtypes that the catalogue's kernel would get."""
    call = underlying_op(op)
    shared = binding.operand_dtypes(call.descriptor, arguments_of(call))
    given = given_arguments(op.descriptor, arguments_of(op))
    set_by_synonym = {second for first, second in synonym_pairs(op.descriptor) if first in given}
    received = {}
    for parameter in op.descriptor.parameters:
        value, meaning = arguments_of(op).get(parameter.name), parameter.meaning
        if parameter in set_by_synonym:
            value = _as_named_by(parameter, call)
        elif value is None:
            value = meaning.usual if meaning else None
        elif parameter.slots and parameter.argument_slot is None:
            meant = (
                call.descriptor.parameter(meaning.target) if meaning and meaning.target else None
            )
            is_list = parameter.many and isinstance(value, tuple)
            tensors = [_tensor(meant, item, shared) for item in (value if is_list else [value])]
            value = tensors if parameter.many else tensors[0]
        received[parameter.name] = value
    return received


def _as_named_by(parameter: Parameter, call: Op) -> Any:
    """The value of the catalogue's argument that `parameter` sets, in the parameter's own form."""
    assert parameter.meaning is not None
    meant, part = call.descriptor.parameter(parameter.meaning.target), parameter.meaning.part
    value = arguments_of(call)[meant.name]
    if parameter.meaning.is_inverted:
        return value == meant.choices[0]
    if meant.choices and parameter.slots and isinstance(value, str):
        return meant.choices.index(value)
    if isinstance(value, tuple) and part is not None:
        return value[part] if meant.width else value[part:]
    return value


def _tensor(meant: Parameter | None, value: Any, shared: Mapping[str, DType]) -> Any:
    if isinstance(value, (Variable, TensorList)):
        return value
    if meant is None or meant.kind != "tensor":
        return np.asarray(value)
    return binding.kernel_value(meant._replace(many=False), value, shared.get(meant.name))


def by_own_kernel(op: Op) -> Any:
    own = op.descriptor
    if own.definition is not None and own.kernel is None:
        return call_by_name(_on_arrays(own.definition), as_received(op))
    try:
        kernel = getattr(own.kernels, own.function_name)
    except NotWritten as error:
        names = ", ".join(parameter.name for parameter in own.parameters)
        signature = f"def {own.function_name}({names}): ..."
        message = f"{own.name} has no kernel: {error}. Write\n\n    {signature}"
        raise MissingKernelError(message) from None
    _refuse_what_would_be_ignored(op, parameter_names(kernel))
    return call_by_name(kernel, as_received(op))


@functools.cache
def _on_arrays(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A definitionFunction is only ever given Variables."""
    return catalogue.function(definition) if isinstance(definition, LazyFunction) else definition


def _refuse_what_would_be_ignored(op: Op, taken: Sequence[str] | None) -> None:
    """A patch's kernel may leave parameters out, so long as no call sets them."""
    if taken is None:
        return
    own = op.descriptor
    covered = {
        parameter.meaning.target
        for parameter in own.parameters
        if parameter.name in taken and parameter.meaning and parameter.meaning.role == "value"
    }
    for parameter in given_arguments(own, arguments_of(op)):
        meaning = parameter.meaning
        if parameter.name not in taken and not (meaning and meaning.target in covered):
            raise ValueError(f"its kernel does not take {parameter.name}")


def by_own_rule(op: Op) -> tuple[TensorSpec, ...]:
    """The output specs from a patch's shape rule, which is given TensorSpecs as usual."""
    parameters = tuple(
        parameter._replace(kind="tensor")
        if parameter.slots and parameter.argument_slot is None
        else parameter
        for parameter in op.descriptor.parameters
    )
    descriptor = op.descriptor._replace(parameters=parameters)
    try:
        values = binding.for_rule(descriptor, as_received(op))
        return specs_by_rule(descriptor, values)
    except BAD_CALL as error:
        raise error_naming_call(op, error) from None
