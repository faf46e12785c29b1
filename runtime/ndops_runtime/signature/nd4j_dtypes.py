"""ND4J's rules for dtypes, restated as arguments that give the same result by today's."""

import contextlib
from collections.abc import Mapping
from typing import Any

from ..errors import BAD_CALL
from ..values import convert, dtypes
from ..values.types import DType, Symbolic
from . import binding
from .descriptor import Descriptor, Parameter
from .kernel_module import call_by_name


def changed_arguments(descriptor: Descriptor, held: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that must change or be added.

    A function `<name>_nd4j_dtypes` beside the kernel returns those of the op's own rule.
    """
    changed: dict[str, Any] = {}
    for group in binding.operand_groups(descriptor):
        given = [parameter for parameter in group if held.get(parameter.name) is not None]
        if (dtype := _other_dtype(given, held)) is not None:
            changed |= {one.name: converted(one, held[one.name], dtype) for one in given}
    if own_rule := getattr(descriptor.kernels, f"{descriptor.function_name}_nd4j_dtypes", None):
        defaults = {parameter.name: parameter.default for parameter in descriptor.parameters}
        changed |= call_by_name(own_rule, {**defaults, **held, **changed})
    return changed


def _other_dtype(group: list[Parameter], held: Mapping[str, Any]) -> DType | None:
    """The dtype that ND4J gives these operands, if a call by name would give them another."""
    in_nd4j = None
    with contextlib.suppress(*BAD_CALL):  # binding explains what neither rule takes
        allowed = group[0].dtypes
        operands = [
            (dtype_of(value), convert.is_weak(value))
            for parameter in group
            for value in (held[parameter.name] if parameter.many else [held[parameter.name]])
        ]
        dtype = dtypes.common_in_nd4j(operands, allowed)
        if allowed != "comparable" or dtypes.is_float(dtype):  # integers are compared by value
            in_nd4j = dtype
        if dtype == dtypes.common(operands, allowed):
            return None
    return in_nd4j


def dtype_of(value: Any) -> DType:
    return value.dtype if binding.is_variable(value) else convert.as_array(value).dtype


def converted(parameter: Parameter, value: Any, dtype: DType) -> Any:
    """An argument in `dtype`, by a cast node for a Variable. Python's values stay weak."""

    def one(tensor: Any) -> Any:
        if convert.is_weak(tensor):
            return tensor
        is_array = not isinstance(tensor, Symbolic)
        return convert.fitted(tensor, dtype) if is_array else tensor.astype(dtype)

    return tuple(map(one, value)) if parameter.many else one(value)
