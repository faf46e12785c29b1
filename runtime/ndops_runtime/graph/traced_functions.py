"""Python functions of ops, which are traced once and then run as optimized plans."""

from __future__ import annotations

import functools
import sys
import threading
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from ..core.program import Program
from ..core.tracing import Trace, current_trace, tracing
from ..core.variable import Variable
from ..errors import BAD_CALL, OpError
from ..execution.plan import Plan, unshared
from ..values import convert, seeds
from ..values.arrays import read_only
from ..values.specs import TensorSpec
from ..values.types import Array, Generator
from .graph import Graph

MOST_TRACES = 64
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def nested_map(change: Callable[[Any], Any], value: Any) -> Any:
    """Lists, tuples, named tuples and dicts, with `change` applied to all else in them."""
    if isinstance(value, (list, tuple)):
        items = [nested_map(change, item) for item in value]
        return getattr(value, "_make", type(value))(items)
    if type(value) is dict:
        return {key: nested_map(change, item) for key, item in value.items()}
    return change(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    nested_map(found.append, value)
    return found


def is_tensor(value: object) -> bool:
    """A NumPy scalar is an option, like a Python number."""
    return hasattr(value, "__array__") and not isinstance(value, (np.generic, type))


class TracedCall:
    """The graph of a function, for one set of shapes, dtypes and options."""

    def __init__(
        self, function: Callable[..., Any], arguments: Any, specs: Sequence[TensorSpec]
    ) -> None:
        """`arguments` is a pair of a tuple and a dict. `specs` are those of the tensors in it."""
        program = Graph(seed=0).__ndops__
        self.inputs = [
            program.value("placeholder", f"input_{at}", spec, program.top)
            for at, spec in enumerate(specs)
        ]
        waiting = iter(self.inputs)
        positional, named = nested_map(
            lambda value: next(waiting) if is_tensor(value) else value, arguments
        )
        with tracing(Trace(program)):
            result = function(*positional, **named)
        self._layout = nested_map(functools.partial(_as_output, program), result)
        self.outputs: list[Variable] = [leaf for leaf in leaves(self._layout) if leaf is not None]
        nodes = list(program.top.walk())
        self.is_random = any(node.call.descriptor.is_random for node in nodes)
        effects = [node.outputs[0] for node in nodes if node.call.descriptor.has_effects]
        self._plan = Plan(program, self.outputs, effects=effects)

    def run(self, arrays: Sequence[Array], draw: int = 1) -> list[Array]:
        """The outputs in a flat list. Two runs with one `draw` make the same random draws."""
        feeds = dict(zip(self.inputs, map(read_only, arrays), strict=True))
        return unshared(self._plan.run(feeds, draw=draw))

    def results(self, arrays: Sequence[Array], generator: Generator | None = None) -> Any:
        """The outputs, laid out as the function returns them."""
        draw = int(seeds.generator(generator).integers(1, 2**63)) if self.is_random else 1
        return self.laid_out(self.run(arrays, draw))

    def laid_out(self, outputs: Sequence[Any]) -> Any:
        if isinstance(self._layout, Variable):
            return outputs[0]
        waiting = iter(outputs)
        return nested_map(lambda leaf: None if leaf is None else next(waiting), self._layout)


def _as_output(program: Program, value: object) -> Variable | None:
    if (
        value is not None
        and not is_tensor(value)
        and not isinstance(value, (int, float, np.generic))
    ):
        raise OpError(f"a traced function must return tensors, not {convert.describe(value)}")
    return None if value is None else program.lifted(value)


class _HasVariable(Exception):
    pass


class TracedFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._traces: dict[object, TracedCall] = {}
        self._lock = threading.RLock()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if current_trace() is None:
            try:
                trace, arrays = self.trace_for(args, kwargs)
            except _HasVariable:
                pass
            else:
                return trace.results(arrays)
        return self._add_nodes(args, kwargs)

    def trace_for(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[TracedCall, list[Array]]:
        arrays: list[Array] = []
        key = _key(args, arrays), _key(kwargs, arrays) if kwargs else None
        try:
            trace = self._traces.get(key)
        except TypeError as error:
            raise OpError(f"an option of a traced function must be hashable: {error}") from None
        return trace or self._traced(key, (args, kwargs), arrays), arrays

    def _traced(self, key: object, arguments: object, arrays: Sequence[Array]) -> TracedCall:
        with self._lock:
            if key not in self._traces:
                specs = [TensorSpec(array.shape, array.dtype) for array in arrays]
                trace = TracedCall(self._function, arguments, specs)
                if len(self._traces) >= MOST_TRACES:
                    del self._traces[next(iter(self._traces))]
                self._traces[key] = trace
            return self._traces[key]

    def _add_nodes(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        outer = current_trace()
        owners = [leaf.program for leaf in leaves((args, kwargs)) if isinstance(leaf, Variable)]
        program = owners[0] if owners or outer is None else outer.program
        positional, named = nested_map(
            lambda value: program.lifted(value) if is_tensor(value) else value, (args, kwargs)
        )
        with tracing(outer if outer and outer.program is program else Trace(program)):
            return self._function(*positional, **named)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        function = self._function
        module = sys.modules.get(getattr(function, "__module__", ""))
        if getattr(module, getattr(function, "__qualname__", ""), None) is self:
            # As a decorator, this took the name by which pickle would look for the function.
            function.__qualname__ += ".__wrapped__"
        return type(self), (function,)


def _key(value: Any, arrays: list[Array]) -> object:
    """What a trace rests on. The arrays in `value` are added to `arrays`."""
    if isinstance(value, (list, tuple)):
        return type(value), *[_key(item, arrays) for item in value]
    if type(value) is dict:
        return dict, *[(name, _key(item, arrays)) for name, item in value.items()]
    if isinstance(value, Variable):
        raise _HasVariable
    if is_tensor(value):
        try:
            arrays.append(array := convert.tensor(value))
        except BAD_CALL as error:
            raise OpError(f"an input of a traced function: {error}") from None
        return array.shape, array.dtype
    is_real = isinstance(value, (float, np.floating))
    return type(value), float(value).hex() if is_real else value  # -0.0 is not 0.0, and NaN is NaN


def function(f: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`f`, traced once for each set of shapes, dtypes and options, and run as an optimized plan.

    `f` is made of ops, and returns a tensor or a tuple of them. Arrays, alone or in a list, are
    its inputs, which it sees as Variables. Any other argument is an option.
    """
    return cast("Callable[_Parameters, _Result]", TracedFunction(f))
