"""The types in generated signatures."""

from __future__ import annotations

from ..model import Op, Output, Parameter, Role, Slot, SlotKind, ValueKind
from .type_tree import Basic, OneOf, Type, applied, union

_ACCEPTED: dict[ValueKind, Type] = {
    ValueKind.INTEGER: Basic.INT,
    ValueKind.REAL: Basic.FLOAT,
    ValueKind.SCALAR: Basic.FLOAT,
    ValueKind.BOOLEAN: Basic.BOOL,
    ValueKind.TEXT: Basic.STR,
    ValueKind.DTYPE: Basic.DTYPE_LIKE,
    ValueKind.SEED: union(Basic.INT, Basic.GENERATOR),
}
_RECEIVED = _ACCEPTED | {
    ValueKind.TENSOR: Basic.ARRAY,
    ValueKind.TENSOR_LIST: Basic.TENSOR_LIST,
    ValueKind.SCALAR: Basic.SCALAR,
    ValueKind.DTYPE: Basic.DTYPE,
    ValueKind.SEED: Basic.GENERATOR,
}
_BY_SLOT = {
    SlotKind.I_ARGS: Basic.INT,
    SlotKind.T_ARGS: Basic.FLOAT,
    SlotKind.B_ARGS: Basic.BOOL,
    SlotKind.D_ARGS: Basic.DTYPE_LIKE,
    SlotKind.S_ARGS: Basic.STR,
}


_BY_ROLE: dict[Role, Type] = {
    Role.RESULT_DTYPE: Basic.DTYPE_LIKE,
    Role.NOT_IN_PLACE: OneOf((False,)),
    Role.UNREAD: Basic.NONE,
}


def type_variable(op: Op) -> Basic:
    for output in op.outputs:
        if output.is_tensor_list:
            return Basic.LIST_VARIABLE
    return Basic.TENSOR_VARIABLE


def _choices(parameter: Parameter) -> Type:
    return OneOf(tuple(filter(None, parameter.choices)))


def _one_or_several(item: Type) -> Type:
    return union(item, applied(Basic.SEQUENCE, item))


def _tensor_list(variable: Basic) -> Type:
    return union(Basic.TENSOR_LIST, applied(Basic.SYMBOLIC, variable))


def option_type(parameter: Parameter) -> Type:
    item = _choices(parameter) if parameter.choices else _ACCEPTED[parameter.kind]
    return _one_or_several(item) if parameter.many or parameter.width else item


def _slot_type(parameter: Parameter, slot: Slot, op: Op, target: Op) -> Type:
    if slot.kind != SlotKind.INPUTS:
        item = _BY_SLOT[slot.kind]
        return _one_or_several(item) if parameter.many else item
    reader = target.argument_at(slot)
    if reader and reader.kind == ValueKind.TENSOR_LIST:
        return _tensor_list(type_variable(op))
    is_list = reader and reader.is_tensors and not parameter.is_variadic
    return applied(Basic.TENSORS if is_list else Basic.TENSOR, type_variable(op))


def _linked_type(parameter: Parameter, op: Op, target: Op) -> Type:
    """The types that its slots or its meaning allow. Values that would be refused are left out."""
    meaning = parameter.meaning
    if meaning and meaning.role in _BY_ROLE:
        return _BY_ROLE[meaning.role]
    if meaning and meaning.is_misnomer and parameter.default is None:
        return Basic.BOOL if meaning.is_inverted else Basic.NONE
    slots = [slot for slot in parameter.slots if not meaning or target.argument_at(slot)]
    kinds = [_slot_type(parameter, slot, op, target) for slot in slots]
    if meaning and parameter.means:
        meant = target.parameter(parameter.means)
        if meaning.by_name:
            is_switch = meant.choices and parameter.slots
            kinds = [Basic.BOOL] if is_switch else []
            kinds.append(accepted_type(meant._replace(required=True), target))
        elif meant.choices or meant.kind == ValueKind.DTYPE or (meant.many and meaning.part == 0):
            kinds.append(option_type(meant))
    return union(*kinds)


def accepted_type(parameter: Parameter, op: Op) -> Type:
    """The type of what a caller may pass."""
    variable = type_variable(op)
    kind: Type
    if op.link and parameter.kind == ValueKind.RAW:
        kind = _linked_type(parameter, op, op.link)
    elif parameter.kind == ValueKind.TENSOR:
        kind = applied(Basic.TENSOR, variable)
        kind = applied(Basic.SEQUENCE, kind) if parameter.many else kind
    elif parameter.kind == ValueKind.TENSOR_LIST:
        kind = _tensor_list(variable)
    elif parameter.input_index is None:
        kind = option_type(parameter)
    else:
        kind = union(option_type(parameter), applied(Basic.DYNAMIC, variable))
    return union(kind, Basic.NONE) if parameter.is_nullable else kind


def accepted_types(op: Op) -> list[Type]:
    return [accepted_type(parameter, op) for parameter in op.parameters]


def _received_by_patch(parameter: Parameter) -> Type:
    """A kernel that a patch gives a linked op gets tensors as arrays, and options as given."""
    if not parameter.is_tensor:
        return Basic.ANY
    kind = applied(Basic.LIST, Basic.ARRAY) if parameter.many else Basic.ARRAY
    return union(kind, Basic.NONE) if parameter.is_nullable else kind


def received_type(parameter: Parameter) -> Type:
    """The type of what the kernel receives, after conversion."""
    if parameter.kind == ValueKind.RAW:
        return _received_by_patch(parameter)
    kind = _choices(parameter) if parameter.choices else _RECEIVED[parameter.kind]
    if parameter.is_tensors:
        kind = applied(Basic.LIST, kind)
    elif parameter.many or parameter.width:
        kind = applied(Basic.TUPLE, kind, Basic.MORE)
    is_nullable = parameter.is_nullable and parameter.kind != ValueKind.SEED
    return union(kind, Basic.NONE) if is_nullable else kind


def output_type(output: Output, tensor: Type) -> Type:
    if output.many:
        return applied(Basic.LIST, tensor)
    return union(tensor, Basic.NONE) if output.optional else tensor


def result_type(op: Op) -> Type:
    """What the function returns. With no input to bind the type variable, it returns arrays."""
    tensor = type_variable(op)
    if not any(parameter.input_index is not None for parameter in op.parameters):
        tensor = Basic.TENSOR_LIST if tensor == Basic.LIST_VARIABLE else Basic.ARRAY
    if op.result_name:
        return applied(op.result_name, tensor)
    return output_type(op.outputs[0], tensor) if op.outputs else Basic.NONE


def kernel_result_type(op: Op) -> Type:
    kinds = [
        output_type(output, Basic.TENSOR_LIST if output.is_tensor_list else Basic.ARRAY)
        for output in op.outputs
    ]
    if len(kinds) > 1:
        return applied(Basic.TUPLE, *kinds)
    return kinds[0] if kinds else Basic.NONE
