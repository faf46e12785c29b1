"""Helpers that produce the return value of a generated function.

Only that function's signature knows whether it returns an array or a Variable. So these return a
bare type variable, which a type checker fills in from the place of the call.
"""
# mypy: disable-error-code="type-var, no-any-return, return-value"

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np

from ..ir.current_trace import current_trace
from ..ir.variable import variables_in
from ..values.types import Array, TensorList
from .eager_execution import error_for_failed_run, execute
from .op import Op, arguments_of, bind, by_output, underlying_op

_Result = TypeVar("_Result")

if TYPE_CHECKING:

    def result(value: Array, /) -> _Result: ...

else:
    result = np.asarray  # NumPy gives a scalar where we promise a 0-d array


def results(values: Sequence[Array]) -> _Result:
    return list(map(np.asarray, values))


def other_result(value: Array | TensorList | None) -> _Result:
    return value if value is None or isinstance(value, TensorList) else np.asarray(value)


def named_results(result_type: Any, values: Iterable[Any]) -> _Result:
    return result_type._make(
        [value if value is None or type(value) is list else np.asarray(value) for value in values]
    )


def call(op: Op, result_type: Any = None) -> _Result:
    """Run the op, or add it to the graph if it was given a Variable."""
    descriptor, trace = underlying_op(op).descriptor, current_trace()
    if list(variables_in(arguments_of(op))):
        present: Sequence[Any] = op.output_variables()
    elif trace and descriptor.outputs and (descriptor.is_random or not descriptor.takes_tensors):
        present = trace.program.apply(op)
    else:
        present = execute(op)
    outputs = by_output(op, present)
    if result_type is not None:
        return result_type(*outputs)
    return outputs[0] if outputs else None


def add_node(cls: type[Op], *values: Any, result_type: Any = None) -> _Result:
    """Make the op, and `call` it. `values` are its arguments, in the order of its parameters."""
    return call(_new_op(cls, values), result_type)


def explain(error: Exception, cls: type[Op], *values: Any) -> NoReturn:
    """Raise an error that names the wrong argument, in place of the kernel's `error`."""
    raise error_for_failed_run(_new_op(cls, values), error) from error


def _new_op(cls: type[Op], values: Sequence[Any]) -> Op:
    op = object.__new__(cls)  # past `__init__`, which would warn of a deprecated op again
    bind(op, *values)
    return op
