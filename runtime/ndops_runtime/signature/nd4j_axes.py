"""Restate an empty list of axes. ND4J reads it as all axes, and a call by name as none."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import binding
from .descriptor import Descriptor, Parameter
from .kernel_functions import LazyModule, module_name

_EMPTY_IS_NONE_IN_ND4J_TOO = ("reverse", "reverse_bp", "scatter_update")
_KERNELS = "ndops_runtime.kernels."
_axes = LazyModule(f"{_KERNELS}numerics.axes", None)


def has_users_kernels(descriptor: Descriptor) -> bool:
    kernels = descriptor.kernels
    return kernels is not None and not module_name(kernels).startswith(_KERNELS)


def axes_parameter(descriptor: Descriptor) -> Parameter | None:
    """The op's parameter for a list of axes, if ND4J reads an empty one as all axes."""
    for parameter in descriptor.parameters:
        if parameter.name in ("axis", "axes") and parameter.many and parameter.kind == "integer":
            # A user's kernel decides for itself what an empty list means, unless the op is declared
            # as a reduction.
            is_told = not has_users_kernels(descriptor) or descriptor.shape_rule == "reduce"
            return (
                parameter if is_told and descriptor.name not in _EMPTY_IS_NONE_IN_ND4J_TOO else None
            )
    return None


def changed_arguments(descriptor: Descriptor, held: Mapping[str, Any]) -> dict[str, Any]:
    """The axes that an empty list stands for. If a run feeds the list, new nodes compute them."""
    parameter = axes_parameter(descriptor)
    if parameter is None or (axes := held.get(parameter.name)) is None:
        return {}
    known = axes.spec.value if binding.is_variable(axes) else np.asarray(axes)
    size = axes.spec.size if known is None else known.size
    if size and (known is None or known.ravel().tolist() != [binding.ALL_AXES]):
        return {}
    if size is not None and parameter.default is None:
        return {parameter.name: None}
    # With no axes, roll shifts the flattened tensor, which no list of real axes can say.
    if descriptor.name == "roll":
        return {"axis": _axes.if_empty(axes, (binding.ALL_AXES,))}
    if descriptor.name == "evaluate_reduction_shape":
        every = _axes.axes_of_shape(held["shape"])
    else:
        every = _axes.every_axis(held[descriptor.parameters[0].name])
    if parameter.name == "axes":  # a permutation, which by default reverses
        every = every[::-1]
    if size is None:
        return {parameter.name: _axes.if_empty(axes, every)}
    is_taken = isinstance(every, tuple) or parameter.input_index is not None
    return {parameter.name: every} if is_taken else {}
