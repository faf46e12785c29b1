"""Work out an op's output shapes and dtypes from its schema's rule."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import NoShapeRule
from ..values import dtypes
from ..values.specs import TensorListSpec, TensorSpec, broadcast_shapes, reduced_shape, sorted_axes
from .descriptor import Descriptor, Output
from .kernel_module import call_by_name


def is_present(output: Output, arguments: Mapping[str, Any]) -> bool:
    if output.like and arguments[output.like] is None:
        return False
    switch = arguments[output.present_if] if output.present_if else True
    return switch is not None and switch is not False


def is_by_definition(descriptor: Descriptor) -> bool:
    """A function beside the kernel comes first, though the generator cannot see it."""
    if descriptor.shape_rule != "definition":
        return False
    return not hasattr(descriptor.kernels, f"{descriptor.function_name}_specs")


def infer(descriptor: Descriptor, values: Mapping[str, Any]) -> list[TensorSpec]:
    """The spec of each output that is present, given `binding.for_rule`'s values."""
    rule = descriptor.shape_rule
    if rule not in ("like", "same", "same_along_axis", "broadcast", "reduce"):
        return _from_function(descriptor, values)
    inputs = [
        spec
        for parameter in descriptor.parameters
        if parameter.kind == "tensor" and values[parameter.name] is not None
        for spec in (values[parameter.name] if parameter.many else [values[parameter.name]])
    ]
    specs = []
    for output in descriptor.outputs:
        if not is_present(output, values):
            continue
        like = values[output.like] if output.like else _named_rule(rule, inputs, values)
        # The schema names a parameter that holds the dtype, or else the dtype itself.
        dtype = values.get(output.dtype, output.dtype or None)
        if isinstance(dtype, str):
            dtype = dtypes.from_name(dtype)
        for spec in like if isinstance(like, list) else [like]:
            specs.append(_spec(output, spec.shape, spec.dtype if dtype is None else dtype))
    return specs


def _named_rule(rule: str, inputs: list[TensorSpec], values: Mapping[str, Any]) -> TensorSpec:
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
    is_named = descriptor.shape_rule not in ("", "definition")
    name = descriptor.shape_rule if is_named else f"{descriptor.function_name}_specs"
    function = getattr(descriptor.kernels, name, None)
    if function is None:
        raise NoShapeRule(
            f"{descriptor.name} has no shape rule, so it runs only eagerly. To put it in a graph, "
            f'give it a shapeRule in its schema ("same", "broadcast", "reduce"), write {name} '
            "beside its kernel to return an ndops.TensorSpec for each output, or override "
            "output_specs in a subclass."
        )
    found = call_by_name(function, values)
    specs = [found] if isinstance(found, TensorSpec) else found
    first = descriptor.outputs[0] if descriptor.outputs else Output("")
    return [_spec(first, *spec) for spec in specs if spec is not None]


def _spec(output: Output, shape: Any, dtype: Any) -> TensorSpec:
    sizes = None if shape is None else tuple(None if n is None else int(n) for n in shape)
    return (TensorListSpec if output.is_tensor_list else TensorSpec)(sizes, np.dtype(dtype))
