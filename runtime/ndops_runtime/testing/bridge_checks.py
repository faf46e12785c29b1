"""What must hold of a call through torch and JAX: its own values, and its own gradients."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import MissingGradientError
from ..graph.traces import trace_call
from ..graph.value_and_grad import value_and_grad
from ..ops.catalogue import catalogue
from ..ops.eager_execution import specs_or_none
from ..ops.op import Op
from ..values.dtypes import is_float
from ..values.specs import TensorListSpec, TensorSpec
from ..values.types import Array, TensorList
from . import variants
from .comparing import as_results, assert_same_results, failures_prefixed
from .variants import is_differentiable

_Function = Callable[..., Sequence[Any]]
_Run = Callable[[_Function, Sequence[Array], bool], list[Array]]
"""Gives the outputs of a function; or if asked, the gradients of its `_loss`."""


def _loss(outputs: Sequence[Any]) -> Any:
    """Adds the squares of the floats, so that each element's gradient differs.

    It goes by the dtypes' names, since the outputs may be those of any framework.
    """
    return sum((output * output).sum() for output in outputs if "float" in str(output.dtype))


def _in_torch(function: _Function, arrays: Sequence[Array], differentiates: bool) -> list[Array]:
    import torch

    tensors = [torch.tensor(array, requires_grad=differentiates) for array in arrays]
    found = catalogue.to_torch(function)(*tensors)
    if differentiates:
        found = torch.autograd.grad(_loss(found), tensors)
    return [tensor.numpy() for tensor in found]


def _in_jax(function: _Function, arrays: Sequence[Array], differentiates: bool) -> list[Array]:
    import jax

    bridged = catalogue.to_jax(function)
    gradient = jax.grad(lambda tensors: _loss(bridged(*tensors)))
    with jax.enable_x64():
        found = jax.jit(gradient)(arrays) if differentiates else jax.jit(bridged)(*arrays)
        return list(map(np.asarray, found))


_FRAMEWORKS: dict[str, _Run] = {"torch": _in_torch, "jax": _in_jax}


def bridges_agree(op: Op, with_gradient: bool = True) -> list[str]:
    """Try the op in each framework that is installed and can take it, and name those."""
    installed = list(filter(importlib.util.find_spec, _FRAMEWORKS))
    if not installed or any(isinstance(value, TensorList) for value in op.arguments.values()):
        return []
    op = variants.with_floats(op, np.float64)
    tensors = variants.tensors_of(op)
    arrays = [array for array, parameter in tensors if is_differentiable(array, parameter)]
    specs = specs_or_none(op) or ()
    are_numbers = all(spec.dtype.kind in "biufc" for spec in specs)
    if not (arrays and specs and are_numbers) or isinstance(specs[0], TensorListSpec):
        return []

    def function(*inputs: Any) -> Sequence[Any]:
        """The other tensors stay constants, so that the sizes which rest on them are known."""
        waiting = iter(inputs)
        call = variants.map_tensors(
            op, lambda x, one: next(waiting) if is_differentiable(x, one) else x
        )
        return as_results(variants.call_function(call))

    trace = trace_call(function, (arrays, {}), [TensorSpec(x.shape, x.dtype) for x in arrays])
    if trace.is_random or any(x.shape is None or None in x.shape for x in trace.outputs):
        installed = [name for name in installed if name != "jax"]
    expected = {False: trace.run(arrays)}
    if with_gradient and any(is_float(spec.dtype) for spec in specs):
        with contextlib.suppress(MissingGradientError):  # the check of gradients tells of that
            expected[True] = value_and_grad(lambda inputs: _loss(function(*inputs)))(arrays)[1]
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
