"""Change the arguments of a call so that it gives the dtype that ND4J would give.

For example, ND4J adds float32 and float64 in float32, so the second operand is cast first.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

from ..errors import BAD_CALL
from ..values import convert, dtypes
from ..values.types import DType, Symbolic
from . import binding
from .descriptor import Descriptor, Parameter
from .kernel_functions import call_by_name


def changed_arguments(descriptor: Descriptor, held: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that must change or be added.

    A function `<name>_nd4j_dtypes` beside the kernel returns those of the op's own rule.
    """
    changed: dict[str, Any] = {}
    widened = [
        [one] for one in descriptor.parameters if one.dtypes == "wide_reals" and not one.operand
    ]
    for group in (*binding.operand_groups(descriptor), *widened):
        given = [parameter for parameter in group if held.get(parameter.name) is not None]
        if (dtype := _other_dtype(given, held)) is not None:
            changed |= {one.name: cast_argument(one, held[one.name], dtype) for one in given}
    for parameter in descriptor.parameters:
        if parameter.dtypes == "summands" and held.get("dtype") is None:
            terms = _in_nd4j([parameter], held)
            changed |= {"dtype": terms} if terms is not None and terms.kind in "biu" else {}
    if own_rule := descriptor.slot_rule("nd4j_dtypes"):
        defaults = {parameter.name: parameter.default for parameter in descriptor.parameters}
        changed |= call_by_name(own_rule, {**defaults, **held, **changed})
    return changed


def _operands(group: list[Parameter], held: Mapping[str, Any]) -> list[tuple[DType, bool]]:
    return [
        (dtype_of(value), convert.is_weak(value))
        for parameter in group
        if (given := held.get(parameter.name)) is not None
        for value in (given if parameter.many else [given])
    ]


def _in_nd4j(group: list[Parameter], held: Mapping[str, Any]) -> DType | None:
    """The dtype that ND4J gives these operands. None if they are invalid, which `bind` reports."""
    try:
        return dtypes.common_in_nd4j(_operands(group, held), group[0].dtypes)
    except BAD_CALL:
        return None


def _other_dtype(group: list[Parameter], held: Mapping[str, Any]) -> DType | None:
    """The dtype that ND4J gives these operands, if a call by name would give them another."""
    dtype = _in_nd4j(group, held)
    if dtype is None or is_compared_by_value(group[0], dtype):
        return None
    with contextlib.suppress(TypeError):  # no dtype holds them all
        if dtype == dtypes.common(_operands(group, held), group[0].dtypes):
            return None
    return dtype


def is_compared_by_value(parameter: Parameter, shared: DType) -> bool:
    return parameter.dtypes == "comparable" and not dtypes.is_float(shared)


def dtype_of(value: Any) -> DType:
    return value.dtype if binding.is_variable(value) else convert.as_array(value).dtype


def cast_argument(parameter: Parameter, value: Any, dtype: DType) -> Any:
    """An argument in `dtype`, by a cast node for a Variable. Python's values stay weak."""

    def one(tensor: Any) -> Any:
        if convert.is_weak(tensor):
            return tensor
        is_array = not isinstance(tensor, Symbolic)
        return convert.checked_cast(tensor, dtype) if is_array else tensor.astype(dtype)

    return tuple(map(one, value)) if parameter.many else one(value)
