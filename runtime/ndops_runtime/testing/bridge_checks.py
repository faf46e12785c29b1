"""What must hold of a call through torch and JAX: its own values, and its own gradients."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import MissingGradientError, NoShapeRule
from ..graph.traced_functions import TracedFunction
from ..graph.value_and_grad import value_and_grad
from ..ops.op import Op
from ..values.dtypes import is_float
from ..values.types import Array, TensorList
from . import variants
from .comparing import as_results, assert_same_results, failures_prefixed

_Function = Callable[..., Sequence[Any]]
_Run = Callable[[_Function, Sequence[Array], bool], list[Array]]
"""Gives the outputs of a function; or if asked, the gradients of its `_loss`."""


def _loss(outputs: Sequence[Any], is_real: Callable[[Any], bool]) -> Any:
    """Squares, so that each element's gradient differs."""
    return sum((output * output).sum() for output in outputs if is_real(output))


def _in_torch(function: _Function, arrays: Sequence[Array], differentiates: bool) -> list[Array]:
    import torch

    from ..bridges.torch_ops import TorchFunction

    tensors = [torch.tensor(array, requires_grad=differentiates) for array in arrays]
    found = TorchFunction(function)(*tensors)
    if differentiates:
        found = torch.autograd.grad(_loss(found, torch.is_floating_point), tensors)
    return [tensor.numpy() for tensor in found]


def _in_jax(function: _Function, arrays: Sequence[Array], differentiates: bool) -> list[Array]:
    import jax

    from ..bridges.jax_ops import JaxFunction

    bridged = JaxFunction(function)

    def loss(tensors: Sequence[Any]) -> Any:
        return _loss(bridged(*tensors), lambda output: is_float(output.dtype))

    with jax.enable_x64():
        found = jax.jit(jax.grad(loss))(arrays) if differentiates else jax.jit(bridged)(*arrays)
        return list(map(np.asarray, found))


_FRAMEWORKS: dict[str, _Run] = {"torch": _in_torch, "jax": _in_jax}


def bridges_agree(op: Op, with_gradient: bool = True) -> list[str]:
    """Try the op in each framework that is installed and can take it, and name those."""
    installed = list(filter(importlib.util.find_spec, _FRAMEWORKS))
    if not installed or any(isinstance(value, TensorList) for value in op.arguments.values()):
        return []
    op = variants.with_floats(op, np.float64)
    tensors = variants.tensors_of(op)
    arrays = [array for array, parameter in tensors if _varies(array, parameter.dtypes)]

    def function(*inputs: Any) -> Sequence[Any]:
        """The other tensors stay constants, so that the sizes which rest on them are known."""
        waiting = iter(inputs)
        call = variants.map_tensors(
            op, lambda x, one: next(waiting) if _varies(x, one.dtypes) else x
        )
        return as_results(variants.call_function(call))

    def loss(inputs: Sequence[Any]) -> Any:
        return _loss(function(*inputs), lambda output: is_float(output.dtype))

    try:
        specs = op.output_specs()
    except NoShapeRule:
        return []
    if not arrays or not specs or any(spec.dtype.kind not in "biufc" for spec in specs):
        return []
    if isinstance(as_results(variants.call_function(op))[0], TensorList):
        return []
    traced = TracedFunction(function)
    trace = traced.trace_for(None, [(array.shape, array.dtype) for array in arrays], (arrays, {}))
    if trace.is_random or any(
        None in (output.shape or ()) or output.shape is None for output in trace.outputs
    ):
        installed = [name for name in installed if name != "jax"]
    expected = {False: trace.run(arrays)}
    try:
        if with_gradient and any(is_float(spec.dtype) for spec in specs):
            expected[True] = value_and_grad(loss)(arrays)[1]
    except MissingGradientError:
        pass  # the check of gradients tells of that
    for name in installed:
        for differentiates, wanted in expected.items():
            with failures_prefixed(f"in {name}{', differentiated' * differentiates}"):
                found = _FRAMEWORKS[name](function, arrays, differentiates)
                if trace.is_random:  # each call draws afresh, so only shapes and dtypes can agree
                    found, wanted = (
                        list(map(np.zeros_like, found)),
                        list(map(np.zeros_like, wanted)),
                    )
                assert_same_results(found, wanted)
    return installed


def _varies(array: Array, allowed: str) -> bool:
    return is_float(array.dtype) and allowed not in ("indices", "booleans")
