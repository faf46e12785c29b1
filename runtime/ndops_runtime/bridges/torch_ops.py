"""A traced function as a custom op of torch, whose gradient is that of the trace.

The gradient is a trace too, and runs by the same custom op. So it can be differentiated in turn.
"""

from __future__ import annotations

import functools
import itertools
import threading
import uuid
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import OpError
from ..graph.nesting import nested_map, options_key
from ..graph.traced_functions import TracedFunction
from ..graph.traces import TracedCall
from ..ops.catalogue import catalogue
from ..values import convert, dtypes
from ..values.types import Array, DType

try:
    import torch
except ModuleNotFoundError as error:
    error.add_note("To call ops from torch: pip install 'ndops[torch]'")
    raise

# An op's arguments cannot be Python objects, so it is given names. They are unique across
# processes, since torch caches compiled code on disk.
_by_name = weakref.WeakValueDictionary[str, Any]()
_names = weakref.WeakKeyDictionary[Any, str]()
_compiled: set[TracedCall] = set()
"""Compiled code goes on naming a trace after the function's own cache has dropped it."""
_defining = threading.Lock()
_SYMBOLS = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
_PLAIN_TENSORS = {torch.Tensor, torch.nn.Parameter}
_USUAL_KEYS = (
    torch.DispatchKeySet(torch.DispatchKey.BackendSelect)
    | torch.DispatchKeySet(torch.DispatchKey.ADInplaceOrView)
).raw_repr()


class TorchFunction(TracedFunction):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(catalogue.to_torch, function)
        self._name = _name_of(self)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _call(self._name, args, kwargs)


def _name_of(thing: object) -> str:
    name = _names.get(thing)
    if name is None:
        name = _names.setdefault(thing, uuid.uuid4().hex)
        _by_name[name] = thing
    return name


def _call(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    arguments = args, kwargs
    if kwargs or not _PLAIN_TENSORS.issuperset(map(type, args)):
        arguments = nested_map(_as_argument, arguments)
    tensors: list[Any] = []
    key = options_key(arguments, tensors)
    for tensor in tensors:
        if not tensor.is_cpu or tensor.layout != torch.strided:
            raise OpError(
                f"ndops runs on dense tensors on the CPU, but was given a {tensor.layout} one on "
                f"{tensor.device}; move it with .cpu() or .to_dense(), or export to ONNX"
            )
    specs = [(tuple(map(int, tensor.shape)), _numpy_dtype(tensor.dtype)) for tensor in tensors]
    trace = _by_name[name].trace_for(key, specs, arguments)
    draw = torch.randint(1, 2**62, (), device="cpu") if trace.is_random else None
    return trace.nest(_apply(trace, tensors, draw))


# torch.compile then does not read the tracer's Python, but runs it on its stand-ins for tensors.
torch.compiler.allow_in_graph(_call)


def _as_argument(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if isinstance(value, np.ndarray):
        return _from_numpy(convert.tensor(value).copy())
    if isinstance(value, torch.dtype):
        return _numpy_dtype(value)
    return _SYMBOLS[type(value)](value) if type(value) in _SYMBOLS else value


def _apply(trace: TracedCall, tensors: Sequence[Any], draw: Any) -> Sequence[Any]:
    if not trace.outputs:
        return ()
    function: Any = _PlainCall if _is_plain_call(tensors) else _DispatchedCall
    results = function.apply(*tensors, draw, _name_of(trace))
    return results if len(trace.outputs) > 1 else (results,)


def _is_plain_call(tensors: Sequence[Any]) -> bool:
    """Whatever compiles, traces or maps a call has tensors of its own, or sets a dispatch key."""
    keys = torch._C._dispatch_tls_local_include_set().raw_repr()  # noqa: SLF001 it has no public name
    return not keys & ~_USUAL_KEYS and _PLAIN_TENSORS.issuperset(map(type, tensors))


@functools.cache
def _custom_op(inputs: int, outputs: int) -> Any:
    """One op for each count of inputs and outputs, since torch handles lists of tensors slowly."""
    parameters = "".join(f"Tensor input_{at}, " for at in range(inputs))
    results = f"({', '.join(['Tensor'] * outputs)})" if outputs > 1 else "Tensor"
    schema = f"({parameters}Tensor? draw, str trace) -> {results}"
    with _defining:
        op = torch.library.custom_op(
            f"ndops::traced_{inputs}_{outputs}", _run, mutates_args=(), schema=schema
        )
        op.register_fake(_stand_ins)
        op.register_autograd(_backward, setup_context=_save)
    return op


def _run(*arguments: Any) -> Any:
    *tensors, draw, name = arguments
    results = _compute(_by_name[name], tensors, draw)
    return results if len(results) > 1 else results[0]


def _compute(trace: TracedCall, tensors: Sequence[Any], draw: Any) -> Sequence[Any]:
    arrays = trace.run(list(map(_to_numpy, tensors)), 1 if draw is None else int(draw))
    return tuple(map(_from_numpy, arrays))


def _stand_ins(*arguments: Any) -> Any:
    trace = _by_name[arguments[-1]]
    _compiled.add(trace)
    results = []
    for output in trace.outputs:
        if output.shape is None:
            raise OpError("torch cannot compile a function if only values tell an output's rank")
        sizes = [
            torch.library.get_ctx().new_dynamic_size() if size is None else size
            for size in output.shape
        ]
        results.append(torch.empty(sizes, dtype=_torch_dtype(output.dtype), device="cpu"))
    return tuple(results) if len(results) > 1 else results[0]


def _save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
    *tensors, draw, name = inputs
    outputs = output if isinstance(output, tuple) else (output,)
    ctx.trace = trace = _by_name[name]
    ctx.wanted = tuple(itertools.compress(itertools.count(), ctx.needs_input_grad))
    ctx.kept = trace.outputs_read(ctx.wanted)
    ctx.set_materialize_grads(False)
    kept = [tensor if at in ctx.kept else None for at, tensor in enumerate(outputs)]
    ctx.save_for_backward(*tensors, *kept, draw)


def _backward(ctx: Any, *grads: Any) -> tuple[Any, ...]:
    *saved, draw = ctx.saved_tensors
    trace, values = ctx.trace, [*saved, *grads]
    seeded = tuple(
        at for at, grad in enumerate(grads) if grad is not None and grad.is_floating_point()
    )
    found = [None] * (len(trace.inputs) + 2)  # the draw and the name have no gradient
    if seeded:
        call, reads = trace.pullback(ctx.wanted, seeded, ctx.kept)
        tensors = [values[at] for at in reads]
        is_final = not torch.is_grad_enabled() and _is_plain_call(tensors)
        results = (_compute if is_final else _apply)(call, tensors, draw)
        for at, result in zip(ctx.wanted, results, strict=True):
            found[at] = result
    return tuple(found)


class _Call(torch.autograd.Function):  # type: ignore[misc]
    """A custom op alone would give zeros in forward mode, and fail under `torch.func.grad`."""

    backward = staticmethod(_backward)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        raise OpError("ndops has no forward-mode derivatives; use torch.func.vjp or jacrev")


class _DispatchedCall(_Call):
    generate_vmap_rule = True
    setup_context = staticmethod(_save)

    @staticmethod
    def forward(*arguments: Any) -> Any:
        trace = _by_name[arguments[-1]]
        return _custom_op(len(trace.inputs), len(trace.outputs))(*arguments)


class _PlainCall(_Call):
    """Leaves out torch's dispatcher, which would double the time of a small call."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Any:
        output = _run(*arguments)
        if ctx.next_functions:  # there are none unless torch records the call
            _save(ctx, arguments, output)
        return output


@functools.cache
def _numpy_dtype(dtype: Any) -> DType:
    try:
        return dtypes.from_name(str(dtype).removeprefix("torch."))
    except TypeError:
        raise OpError(f"NumPy has no {dtype}") from None


@functools.cache
def _torch_dtype(dtype: DType) -> Any:
    found = getattr(torch, dtype.name, None)
    if not isinstance(found, torch.dtype):
        raise OpError(f"torch has no tensors of {dtypes.name_of(dtype)}")
    return found


# torch's own conversions lack the dtypes of ml_dtypes, such as bfloat16, so those go as bits.


def _to_numpy(tensor: Any) -> Any:
    dtype = _numpy_dtype(tensor.dtype)
    if dtype.isbuiltin == 1:
        return tensor.numpy(force=True)
    return tensor.view(getattr(torch, f"int{8 * dtype.itemsize}")).numpy(force=True).view(dtype)


def _from_numpy(array: Array) -> Any:
    dtype = _torch_dtype(array.dtype)
    if array.ndim and min(array.strides) < 0:  # NumPy calls a reversed axis of size 1 contiguous
        array = array.copy()
    if array.dtype.isbuiltin == 1:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(dtype)
