"""Work out an op's output shapes and dtypes from its schema's rule."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..errors import NoShapeRule, OpError
from ..values import dtypes
from ..values.specs import (
    TensorListSpec,
    TensorSpec,
    broadcast_shapes,
    reduced_shape,
    same_shape,
    sorted_axes,
    with_shape,
)
from ..values.types import DType
from .descriptor import Descriptor, Output
from .kernel_functions import call_by_name


def is_present(output: Output, arguments: Mapping[str, Any]) -> bool:
    if output.like and arguments[output.like] is None:
        return False
    switch = arguments[output.present_if] if output.present_if else True
    return switch is not None and switch is not False


Rule: TypeAlias = Callable[[Descriptor, Mapping[str, Any]], Sequence[TensorSpec]]
_BUILT_IN = ("like", "same", "same_along_axis", "broadcast", "reduce")
_UNLESS_WRITTEN = ("", "definition", "shapes")
"""With these values of `shape_rule`, a function `<name>_specs` is used if there is one."""


def function_of(descriptor: Descriptor) -> Any:
    """The shape rule beside the kernel, if the op has one."""
    rule = descriptor.shape_rule
    if rule in _UNLESS_WRITTEN:
        return descriptor.rule("specs")
    return None if rule in _BUILT_IN else getattr(descriptor.kernels, rule, None)


def is_by_definition(descriptor: Descriptor) -> bool:
    return descriptor.shape_rule == "definition" and function_of(descriptor) is None


def stated_dtype(output: Output, values: Mapping[str, Any]) -> DType | None:
    """The dtype that the schema states for an output, or None.

    The schema names either a dtype, or a parameter: a dtype option, or a tensor to take it from.
    """
    dtype = values.get(output.dtype, output.dtype or None)
    source = dtype[0] if isinstance(dtype, list) else dtype
    return dtypes.from_name(dtype) if isinstance(dtype, str) else getattr(source, "dtype", source)


def infer(descriptor: Descriptor, values: Mapping[str, Any]) -> list[TensorSpec]:
    """The spec of each output that is present, given `binding.for_rule`'s values."""
    rule = descriptor.shape_rule
    if rule not in _BUILT_IN and (rule != "shapes" or function_of(descriptor)):
        return _from_function(descriptor, values)
    specs = []
    for output in descriptor.outputs:
        if not is_present(output, values):
            continue
        like = values[output.like] if output.like else _by_built_in_rule(descriptor, values)
        dtype = stated_dtype(output, values)
        for spec in like if isinstance(like, list) else [like]:
            specs.append(_spec(output, spec.shape, spec.dtype if dtype is None else dtype))
    return specs


def output_of_each_result(
    descriptor: Descriptor, values: Mapping[str, Any], count: int
) -> list[Output]:
    """The declared output that each of `count` results belongs to.

    Each single output takes one result, and an output that is a list takes all the others.
    """
    present = [output for output in descriptor.outputs if output.many or is_present(output, values)]
    members = count - len(present) + 1
    if members != 1 and not (members >= 0 and any(output.many for output in present)):
        raise OpError(f"{descriptor.name} has {len(present)} outputs, but it gave {count}")
    return [output for output in present for _ in range(members if output.many else 1)]


def specs_with_contract(
    descriptor: Descriptor, values: Mapping[str, Any], rule: Rule = infer
) -> tuple[TensorSpec, ...]:
    """Check the op's contract, run its shape rule, and merge the shapes that the two give."""
    stated = descriptor.contract.solve(values).outputs if descriptor.contract else {}
    specs = rule(descriptor, values)
    if not stated:
        return tuple(specs)
    return tuple(
        with_shape(spec, same_shape(spec.shape, stated.get(output.name), output.name))
        for output, spec in zip(
            output_of_each_result(descriptor, values, len(specs)), specs, strict=True
        )
    )


def _inputs(
    descriptor: Descriptor, values: Mapping[str, Any], without: Sequence[str] = ()
) -> list[TensorSpec]:
    return [
        spec
        for parameter in descriptor.parameters
        if parameter.kind == "tensor"
        and parameter.dtypes not in without
        and values[parameter.name] is not None
        for spec in (values[parameter.name] if parameter.many else [values[parameter.name]])
    ]


def _by_built_in_rule(descriptor: Descriptor, values: Mapping[str, Any]) -> TensorSpec:
    rule, inputs = descriptor.shape_rule, _inputs(descriptor, values)
    # The contract supplies the shape. The dtype is that of the inputs that hold data.
    if rule == "shapes":
        data = (
            _inputs(descriptor, values, without=("indices", "integers", "booleans")) or inputs[:1]
        )
        typed = [(spec.dtype, False) for spec in data]
        return TensorSpec(None, dtypes.common(typed, "any") if typed else dtypes.FLOAT32)
    if not inputs:
        raise ValueError("at least one tensor is needed")
    shape, dtype = inputs[0]
    axis = values.get("axis")
    if rule == "broadcast":
        shape = broadcast_shapes(*(spec.shape for spec in inputs))
    elif rule == "reduce":
        shape = reduced_shape(shape, axis, values.get("keepdims", False))
    elif rule == "same_along_axis" and shape is not None and not isinstance(axis, TensorSpec):
        sorted_axes((axis,) if isinstance(axis, int) else axis, len(shape) or 1)
    return TensorSpec(shape, dtype)


def _from_function(descriptor: Descriptor, values: Mapping[str, Any]) -> list[TensorSpec]:
    function, rule = function_of(descriptor), descriptor.shape_rule
    if function is None:
        name = f"{descriptor.function_name}_specs" if rule in _UNLESS_WRITTEN else rule
        raise NoShapeRule(
            f"{descriptor.name} has no shape rule, so it runs only eagerly. To put it in a graph, "
            f'give its outputs a shape or the op a shapeRule ("same", "broadcast"), write {name} '
            "beside its kernel to return an ndops.TensorSpec for each output, or override "
            "output_specs in a subclass."
        )
    found = call_by_name(function, values)
    specs = [found] if isinstance(found, TensorSpec) else found
    if len(descriptor.outputs) > 1 and any(output.many for output in descriptor.outputs):
        specs = [one for spec in specs for one in (spec if type(spec) is list else [spec])]
    first = descriptor.outputs[0] if descriptor.outputs else Output("")
    return [_spec(first, *spec) for spec in specs if spec is not None]


def _spec(output: Output, shape: Any, dtype: Any) -> TensorSpec:
    sizes = None if shape is None else tuple(None if n is None else int(n) for n in shape)
    return (TensorListSpec if output.is_tensor_list else TensorSpec)(sizes, np.dtype(dtype))
