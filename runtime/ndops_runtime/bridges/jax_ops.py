"""A traced function as a callback of JAX, whose gradient is that of the trace.

The gradient is a trace too, and runs as a callback of its own. So it can be differentiated in turn.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from ..errors import OpError
from ..graph.nesting import options_key
from ..graph.traced_functions import TracedFunction
from ..graph.traces import TracedCall
from ..values import convert, dtypes
from ..values.types import Array

try:
    import jax
except ModuleNotFoundError as error:
    error.add_note("To call ops from JAX: pip install 'ndops[jax]'")
    raise


class JaxFunction(TracedFunction):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given: list[Any] = []
        key = options_key((args, kwargs), given)
        tensors = list(map(jax.numpy.asarray, given))
        for tensor in (tensor for tensor in tensors if not isinstance(tensor, jax.core.Tracer)):
            if elsewhere := [device for device in tensor.devices() if device.platform != "cpu"]:
                raise OpError(
                    f"ndops runs on the CPU, but was given an array on {elsewhere[0]}; move it "
                    "with jax.device_put, or export to ONNX"
                )
        trace = self.trace_for(key, [(x.shape, x.dtype) for x in tensors], (args, kwargs))
        if trace.is_random:
            raise OpError(
                "JAX takes a function for pure, so it cannot draw afresh in each call; draw with "
                "jax.random and pass the numbers in, or give each random op a seed"
            )
        return trace.nest(_differentiable(trace)(*tensors))


def _result_types(trace: TracedCall) -> list[Any]:
    """Unless its 64-bit mode is on, JAX narrows what has 64 bits."""
    for output in trace.outputs:
        if output.spec.size is None or output.shape is None or None in output.shape:
            raise OpError(f"JAX cannot take a size that only the values tell, as in {output.spec}")
        if output.dtype.kind in "UT":
            raise OpError("JAX has no arrays of strings")
    canonical = jax.dtypes.canonicalize_dtype
    return [jax.ShapeDtypeStruct(output.shape, canonical(output.dtype)) for output in trace.outputs]


def _run(trace: TracedCall, types: Sequence[Any], *tensors: Any) -> list[Array]:
    arrays = [np.asarray(x, given.dtype) for x, given in zip(tensors, trace.inputs, strict=True)]
    results = trace.run(arrays)
    return [
        convert.checked_cast(result, kind.dtype)
        for result, kind in zip(results, types, strict=True)
    ]


@functools.lru_cache(maxsize=256)
def _differentiable(trace: TracedCall) -> Callable[..., Sequence[Any]]:
    def call(*tensors: Any) -> Sequence[Any]:
        types = _result_types(trace)
        run = functools.partial(_run, trace, types)
        if any(isinstance(tensor, jax.core.Tracer) for tensor in tensors):
            return list(jax.pure_callback(run, types, *tensors, vmap_method="sequential"))
        return list(map(jax.numpy.asarray, run(*tensors)))  # a callback would be compiled first

    function: Any = jax.custom_vjp(call)

    def forward(*primals: Any) -> tuple[Sequence[Any], Any]:
        tensors = [primal.value for primal in primals]
        wanted = tuple(
            at
            for at, primal in enumerate(primals)
            if primal.perturbed and dtypes.is_float(primal.value.dtype)
        )
        outputs = function(*tensors)
        # What is saved must be arrays, so the positions go as the keys of dicts.
        kept = {at: outputs[at] for at in trace.outputs_read(wanted)}
        return outputs, (tensors, kept, dict.fromkeys(wanted))

    def backward(saved: Any, grads: Sequence[Any]) -> tuple[Any, ...]:
        tensors, kept, wanted = saved
        is_zero = [isinstance(grad, jax.custom_derivatives.SymbolicZero) for grad in grads]
        seeded = tuple(
            at for at, grad in enumerate(grads) if not is_zero[at] and dtypes.is_float(grad.dtype)
        )
        values = [*tensors, *map(kept.get, range(len(grads))), *grads]
        pullback, reads = trace.pullback(tuple(wanted), seeded, tuple(kept))
        found = dict(
            zip(wanted, _differentiable(pullback)(*(values[at] for at in reads)), strict=True)
        )
        return tuple(map(found.get, range(len(tensors))))

    function.defvjp(forward, backward, symbolic_zeros=True)
    return cast("Callable[..., Sequence[Any]]", function)
