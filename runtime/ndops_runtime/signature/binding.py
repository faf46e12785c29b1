"""Check an op's arguments, and give them the forms that kernels and shape rules take."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np

from ..errors import BAD_CALL, OpError
from ..values import convert, dtypes, seeds
from ..values.specs import TensorListSpec, TensorSpec, spec_of
from ..values.types import Array, DType, Symbolic, TensorList
from .descriptor import Descriptor, Parameter

ALL_AXES = 2147483647


def is_variable(value: object) -> TypeGuard[Symbolic[Any]]:
    return isinstance(value, Symbolic)


def bind(descriptor: Descriptor, given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as an op stores them: tensors as arrays or Variables, the rest plain."""
    bound = {}
    suspects: Sequence[Parameter] = ()
    try:
        if weak := descriptor.weak_inputs:
            suspects = list(map(descriptor.parameter, weak))
            settled = convert.weak_inputs([one.dtypes for one in suspects], *map(given.get, weak))
            given = {**given, **dict(zip(weak, settled, strict=True))}
        for parameter in descriptor.parameters:
            suspects = (parameter,)
            bound[parameter.name] = _bind_value(parameter, given[parameter.name])
        for group in operand_groups(descriptor):
            suspects = group
            _settle_weak_operands(group, bound)
    except BAD_CALL as error:
        noun = "arguments" if len(suspects) > 1 else "argument"
        names = " and ".join(suspect.name for suspect in suspects)
        raise OpError(f"{descriptor.name}: {noun} {names}: {error}") from None
    return bound


def _bind_value(parameter: Parameter, value: Any) -> Any:
    if value is None:
        if parameter.default is not None:
            raise TypeError("expected a value, got None")
        return None
    if parameter.is_tensors:
        return tuple(_bind_tensor(parameter, member) for member in convert.members(value))
    if parameter.kind == "tensor":
        return _bind_tensor(parameter, value)
    if is_variable(value):
        if parameter.input_index is None:
            raise TypeError(
                "cannot be a Variable, such as a free size, since the op has no input for it"
            )
        if isinstance(value.spec, TensorListSpec) != (parameter.kind == "tensor_list"):
            raise TypeError(f"cannot take {value!r}")
        return value
    if isinstance(value, (list, tuple)) and any(map(is_variable, value)):
        raise TypeError("takes one Variable, not a list of them; join them with base.stack")
    plain = parameter.plain(value)
    given_one = not isinstance(value, (Sequence, np.ndarray))
    return plain[0] if isinstance(plain, tuple) and given_one else plain


def _bind_tensor(parameter: Parameter, value: Any) -> Any:
    if is_variable(value):
        if isinstance(value.spec, TensorListSpec):
            raise TypeError("expected a tensor, got a TensorList")
        if parameter.operand:
            return value
        wanted = dtypes.kernel_dtype(value.dtype, parameter.dtypes, value.is_weak)
        is_widened = value.is_weak and wanted != value.dtype and dtypes.is_float(wanted)
        return value.astype(wanted) if is_widened else value
    if parameter.operand:
        array = convert.tensor(value)
        return value if convert.is_weak(value) else array
    converted = convert.tensor(value, parameter.dtypes)
    return value if type(value) is np.ndarray else converted


def operand_groups(descriptor: Descriptor) -> list[list[Parameter]]:
    """The parameters that share a dtype: the single operands, and each list on its own."""
    operands = [parameter for parameter in descriptor.parameters if parameter.operand]
    groups = [[parameter] for parameter in operands if parameter.many]
    singles = [parameter for parameter in operands if not parameter.many]
    return [*groups, singles] if singles else groups


def _common_dtype(group: list[Parameter], arguments: Mapping[str, Any]) -> DType | None:
    values = [arguments[parameter.name] for parameter in group]
    operands = [
        (convert.own_dtype(value, group[0].dtypes), True)
        if convert.is_weak(value)
        else (value.dtype, is_variable(value) and value.is_weak)
        for value in (values[0] or () if group[0].many else values)
        if value is not None
    ]
    return dtypes.common(operands, group[0].dtypes) if operands else None


def _settle_weak_operands(group: list[Parameter], bound: dict[str, Any]) -> None:
    """Convert the Python numbers and lists in `bound` to the dtype that their group shares."""
    dtype = _common_dtype(group, bound)

    def settled(value: Any) -> Any:
        if dtype is not None and is_variable(value) and value.is_weak and value.dtype != dtype:
            is_compared = group[0].dtypes == "comparable" and dtype.kind in "iu"
            return value if is_compared else value.astype(dtype)
        if dtype is None or not convert.is_weak(value):
            return value
        return convert.operand(value, dtype, group[0].dtypes)

    for parameter in group:
        value = bound[parameter.name]
        listed = parameter.many and value is not None
        bound[parameter.name] = tuple(map(settled, value)) if listed else settled(value)


def operand_dtypes(descriptor: Descriptor, arguments: Mapping[str, Any]) -> dict[str, DType]:
    """The dtype that each operand is converted to."""
    return {
        parameter.name: dtype
        for group in operand_groups(descriptor)
        if (dtype := _common_dtype(group, arguments)) is not None
        for parameter in group
    }


def summands(descriptor: Descriptor, arguments: Mapping[str, Any]) -> tuple[str, DType] | None:
    """For an op such as a sum, the name and the dtype of the input whose elements it adds up."""
    for parameter in descriptor.parameters:
        if parameter.dtypes == "summands":
            dtype = _common_dtype([parameter], arguments)
            return None if dtype is None else (parameter.name, dtype)
    return None


def read_slot(parameter: Parameter, value: Any) -> Any:
    """The argument that a slot's value stands for, or None if the slot is empty.

    It is as lenient as ND4J: 2.0 passes for an integer, and a number for a choice or a dtype.
    """
    if parameter.kind in ("tensor", "tensor_list") or value is None or is_variable(value):
        return value
    if isinstance(value, np.ndarray):
        value = convert.as_array(value)
        if parameter.kind == "scalar" and value.size:
            return value.flat[0]
        value = tuple(value.ravel().tolist())
    items = tuple(value) if isinstance(value, (list, tuple)) else (value,)
    items = tuple(_read_item(parameter, item) for item in items)
    if parameter.width and len(items) > 1:
        return items[: parameter.width]
    if not parameter.many:
        return items[0] if items else None
    if parameter.name == "axis" and items == (ALL_AXES,):
        items = ()
    if len(items) == 1 and parameter.name in ("axis", "shift"):
        return items[0]  # as people write it
    return None if not items and parameter.default is None else items


def _read_item(parameter: Parameter, item: Any) -> Any:
    if parameter.kind in ("integer", "dtype") and isinstance(item, float) and item.is_integer():
        item = int(item)
    if parameter.choices and not isinstance(item, str):
        if item not in range(len(parameter.choices)) or not parameter.choices[item]:
            codes = ", ".join(f"{at} ({name})" for at, name in enumerate(parameter.choices) if name)
            raise ValueError(f"{parameter.name} must be one of {codes}, not {item}")
        return parameter.choices[item]
    if parameter.kind == "dtype" and isinstance(item, int):
        return dtypes.from_code(item)
    if parameter.kind == "boolean" and isinstance(item, (int, float)):
        return bool(item)
    return item


def option_from_tensor(parameter: Parameter, array: Array) -> Any:
    """The kernel's form of an option, such as an axis, that a Variable supplied."""
    if parameter.name == "shape" and parameter.many and array.dtype.kind == "i" and array.size:
        return tuple(array.ravel().tolist())  # most are shapes, and this is far quicker
    if parameter.name in ("axis", "axes") and parameter.many and not array.size:
        return ()
    value = read_slot(parameter, array)
    return parameter.plain(parameter.default if value is None else value)


def for_kernel(descriptor: Descriptor, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Bound arguments that hold no Variable, as the kernel receives them."""
    shared = operand_dtypes(descriptor, arguments)
    return {
        parameter.name: kernel_value(
            parameter, arguments[parameter.name], shared.get(parameter.name)
        )
        for parameter in descriptor.parameters
    }


def kernel_value(parameter: Parameter, value: Any, shared: DType | None = None) -> Any:
    if parameter.kind == "seed":
        return seeds.generator(value)
    if parameter.kind != "tensor" or value is None:
        return parameter.plain(value)

    def converted(array: Array) -> Array:
        if shared is not None:
            array = convert.operand(array, shared, parameter.dtypes)
        return convert.tensor(array, parameter.dtypes)

    return list(map(converted, value)) if parameter.many else converted(value)


def for_rule(descriptor: Descriptor, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Bound arguments as a shape rule receives them: tensors as TensorSpecs.

    An option that only a run can tell is a TensorSpec too.
    """
    shared = operand_dtypes(descriptor, arguments)
    if terms := summands(descriptor, arguments):
        shared[terms[0]] = dtypes.total_dtype(terms[1], arguments.get("dtype"))
    values: dict[str, Any] = {}
    for parameter in descriptor.parameters:
        name, value = parameter.name, arguments[parameter.name]
        if value is None or parameter.kind == "seed":
            values[name] = value
        elif parameter.is_tensors:
            values[name] = [_tensor_spec(parameter, member, shared.get(name)) for member in value]
        elif parameter.kind == "tensor":
            values[name] = _tensor_spec(parameter, value, shared.get(name))
        elif isinstance(value, TensorList):
            values[name] = _list_spec(value)
        elif not is_variable(value):
            values[name] = parameter.plain(value)
        elif value.spec.elements and None not in value.spec.elements:
            values[name] = option_from_tensor(parameter, np.array(value.spec.elements, value.dtype))
        elif value.spec.value is None:
            if parameter.many and (value.spec.size or 0) > 2**20:
                raise ValueError(f"{name} has too many elements for an option")
            values[name] = value.spec
        else:
            values[name] = option_from_tensor(parameter, value.spec.value)
    return values


def _tensor_spec(parameter: Parameter, value: Any, shared: DType | None) -> TensorSpec:
    spec = value.spec if is_variable(value) else spec_of(value)
    dtype = dtypes.kernel_dtype(spec.dtype, parameter.dtypes) if shared is None else shared
    if dtype == spec.dtype:
        return spec
    if spec.value is not None and parameter.dtypes in ("indices", "booleans"):
        return spec_of(convert.tensor(spec.value, parameter.dtypes))
    return TensorSpec(spec.shape, dtype)


class ConstantListSpec(TensorListSpec):
    """The spec of a TensorList whose value is known, so that a shape rule also has its length."""

    length: int


def _list_spec(value: TensorList) -> TensorListSpec:
    shapes = [element.shape for _, element in value.entries()]
    spec = ConstantListSpec(shapes[0] if len(set(shapes)) == 1 else None, value.dtype)
    spec.length = len(shapes)
    return spec
