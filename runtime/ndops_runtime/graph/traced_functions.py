"""Python functions of ops, which are traced once and then run as optimized plans."""

from __future__ import annotations

import functools
import sys
import threading
import types
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from ..errors import BAD_CALL, OpError
from ..formulas.operations import any_variable
from ..ir.current_trace import Trace, current_trace, tracing
from ..ir.variable import Variable
from ..public_paths import public
from ..values import convert
from ..values.specs import Shape, TensorSpec
from ..values.types import DType, Generator
from .nesting import is_tensor, nested_map, options_key
from .traces import TracedCall, trace_call

MOST_TRACES = 64
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class TracedFunction:
    """A user's function with its traces. It has the function's name, and pickles if that does."""

    def __init__(self, maker: Callable[..., Any], function: Any, *settings: object) -> None:
        """`maker(function, *settings)` is the public call that makes it."""
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._maker, self.function, self._settings = maker, function, settings
        self._traces: dict[object, TracedCall] = {}
        self._lock = threading.RLock()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.function
        module = sys.modules.get(getattr(function, "__module__", ""))
        if getattr(module, getattr(function, "__qualname__", ""), None) is self:
            # As a decorator, this took the name by which pickle would look for the function.
            function.__qualname__ += ".__wrapped__"
        return self._maker, (function, *self._settings)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.call_with((args, kwargs))

    def _on_variables(self, /, *args: Any, **kwargs: Any) -> Any:
        """Add the nodes of a call."""
        return self.function(*args, **kwargs)

    def call_with(self, arguments: tuple[Any, Any], generator: Generator | None = None) -> Any:
        """`arguments` is a pair of a tuple and a dict. Random ops draw from `generator`."""
        tensors: list[Any] = []
        key, outer = options_key(arguments, tensors), current_trace()
        if outer is not None or any_variable(*tensors):
            return self._add_nodes(arguments, tensors, outer)
        try:
            arrays = list(map(convert.tensor, tensors))
        except BAD_CALL as error:
            raise OpError(f"an input of a traced function: {error}") from None
        trace = self.trace_for(key, [(array.shape, array.dtype) for array in arrays], arguments)
        return trace.results(arrays, generator)

    def trace_for(
        self, options: object, specs: Sequence[tuple[Shape, DType]], arguments: object
    ) -> TracedCall:
        """`options` is the `options_key` of `arguments`, and `specs` are those of its tensors."""
        key = options, *specs
        try:
            return self._traces[key]
        except TypeError as error:
            raise OpError(f"an option of a traced function must be hashable: {error}") from None
        except KeyError:
            pass
        with self._lock:
            if key not in self._traces:
                trace = trace_call(
                    self._on_variables, arguments, [TensorSpec(*spec) for spec in specs]
                )
                if len(self._traces) >= MOST_TRACES:
                    del self._traces[next(iter(self._traces))]
                self._traces[key] = trace
            return self._traces[key]

    def _add_nodes(self, arguments: object, tensors: Sequence[object], outer: Trace | None) -> Any:
        owners = [tensor.program for tensor in tensors if isinstance(tensor, Variable)]
        program = owners[0] if owners or outer is None else outer.program
        positional, named = nested_map(
            lambda value: program.as_variable(value) if is_tensor(value) else value, arguments
        )
        with tracing(outer if outer and outer.program is program else Trace(program)):
            return self._on_variables(*positional, **named)


@public("ndops")
def function(f: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """`f`, traced once for each set of shapes, dtypes and options, and run as an optimized plan.

    `f` is made of ops, and returns a tensor or a tuple of them. Arrays, alone or in a list, are
    its inputs, which it sees as Variables. Any other argument is an option.
    """
    return cast("Callable[_Parameters, _Result]", TracedFunction(function, f))
