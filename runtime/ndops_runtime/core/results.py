"""What a namespace function returns.

Whether that is an array or a Variable shows only in the function's own signature, so
these take their type from the place where they are called.
"""
# mypy: disable-error-code="type-var, no-any-return, return-value"

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..errors import OpError
from ..values.types import Array, TensorList
from .calls import execute, explained_failure
from .op import Op, arguments_of, bind, by_output
from .variable import variables_in

_Result = TypeVar("_Result")

if TYPE_CHECKING:

    def result(value: Array, /) -> _Result: ...

else:
    result = np.asarray  # NumPy gives a scalar where we promise a 0-d array


def results(values: Sequence[Array]) -> _Result:
    return [np.asarray(value) for value in values]


def other_result(value: Array | TensorList | None) -> _Result:
    return value if value is None or isinstance(value, TensorList) else np.asarray(value)


def named_results(result_type: Any, values: Iterable[Array | None]) -> _Result:
    return result_type._make([None if output is None else np.asarray(output) for output in values])


def call(op: Op, result_type: Any = None) -> _Result:
    """Run the op, or add it to the graph if it was given a Variable."""
    is_symbolic = list(variables_in(arguments_of(op)))
    outputs = by_output(op, op.output_variables() if is_symbolic else execute(op))
    if result_type is not None:
        return result_type(*outputs)
    return outputs[0] if outputs else None


def recover(error: Exception, cls: type[Op], *values: Any, result_type: Any = None) -> _Result:
    """Handle the failure of a function's direct call of its kernel.

    A Variable refuses to become an array, which is how a function learns that it is
    building a graph without testing each argument of each eager call.
    """
    op = object.__new__(cls)
    bind(op, *values)
    if not list(variables_in(arguments_of(op))):
        raise explained_failure(op, error) from error
    try:
        return call(op, result_type)
    except OpError as refusal:
        refusal.__suppress_context__ = True  # the Variable's own refusal is no cause
        raise
